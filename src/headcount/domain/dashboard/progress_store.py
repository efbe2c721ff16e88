"""Issues and cost rolled up to goals and projects."""

from headcount.base.database import Reader
from headcount.base.http.shapes import Page
from headcount.domain.dashboard.model import Progress, Tally


def counted(company: str) -> str:
    """SQL for a company's `(goal_id, project_id, issues, done)`, with goals inherited as they are now."""
    return f"""
        SELECT coalesce(goal_id, (
            SELECT goal_id FROM project_goals WHERE project_id = ANY(goal_projects) AND position = 1
            ORDER BY array_position(goal_projects, project_id) LIMIT 1
        ), (SELECT company_goal({company}))) AS goal_id, project_id, issues, done
        FROM issue_counts WHERE company_id = {company}"""


_FACTS = f"""
    SELECT *, 0 AS micros FROM ({counted("$1")}) counted
    UNION ALL SELECT goal_id, project_id, 0, 0, sum(cost_micros) FROM spend_totals
    WHERE company_id = $1 AND layer = 'ever' GROUP BY 1, 2"""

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
