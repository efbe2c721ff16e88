"""Issues and cost rolled up to goals and projects."""

from headcount.base.database import Reader
from headcount.base.http.shapes import Page
from headcount.domain.dashboard.model import Progress, Tally
from headcount.domain.goals.store import ISSUE_GOAL

# Issues whose parents are alike share their inherited goal, so they are counted together before it is looked up.
# The parent's goal comes before that of the issue's own project, so it stands in for a goal of its own.
_FACTS = f"""
    SELECT {ISSUE_GOAL} AS goal_id, project_id, issues, done, 0 AS micros FROM (
        SELECT coalesce(set_goal_id, inherited_goal(grandparent_id, parent_project_id)) AS own_goal_id,
            NULL::uuid AS parent_id, project_id, issues, done
        FROM (
            SELECT coalesce(i.own_goal_id, p.own_goal_id) AS set_goal_id, p.parent_id AS grandparent_id,
                p.project_id AS parent_project_id, i.project_id, count(*) AS issues,
                count(*) FILTER (WHERE i.status = 'done') AS done
            FROM issues i LEFT JOIN issues p ON p.company_id = $1 AND p.id = i.parent_id
            WHERE i.company_id = $1 AND i.status <> 'cancelled' GROUP BY 1, 2, 3, 4
        ) alike
    ) i
    UNION ALL SELECT goal_id, project_id, 0, 0, sum(cost_micros) FROM spend_totals
    WHERE company_id = $1 AND layer = 'month' GROUP BY 1, 2"""

_TALLY = """coalesce(sum(issues), 0)::bigint AS issue_count, coalesce(sum(done), 0)::bigint AS done_count,
    coalesce(sum(micros), 0)::bigint AS cost_micros"""

_GOALS = f"""
    WITH RECURSIVE below (id, seq, goal_id) AS (
        (SELECT id, seq, id FROM goals WHERE company_id = $1 ORDER BY seq LIMIT $2 OFFSET $3)
        UNION ALL SELECT below.id, below.seq, goal.id FROM below JOIN goals goal ON goal.parent_id = below.goal_id
    )
    SELECT id, {_TALLY} FROM below LEFT JOIN ({_FACTS}) facts USING (goal_id) GROUP BY id, seq ORDER BY seq"""

_PROJECTS = f"""
    SELECT p.id, {_TALLY} FROM projects p LEFT JOIN ({_FACTS}) facts ON facts.project_id = p.id
    WHERE p.company_id = $1 GROUP BY p.id ORDER BY p.seq LIMIT $2 OFFSET $3"""


async def progress(db: Reader, page: Page) -> Progress:
    args = (db.company_id, page.limit, page.offset)
    return Progress(await db.load_all(Tally, _GOALS, *args), await db.load_all(Tally, _PROJECTS, *args))
