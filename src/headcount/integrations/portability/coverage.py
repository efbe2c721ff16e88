"""What an export does with each column of a company's data. A test fails for one that is not named here."""

# An export reads these and no others.
EXPORTED = {
    "companies": """id name description issue_prefix max_concurrent_runs max_runs_without_progress run_allowance
        require_board_approval_for_new_agents require_board_approval_for_strategy require_board_approval_for_org_changes
        approval_expiry_days package_notes""",
    "agents": """id name role title icon capabilities reports_to standing adapter_type adapter_config runtime_config
        permissions metadata package_notes awaits_set_up""",
    "agent_skills": "agent_id skill_id",
    "skills": "id slug name description package_notes",
    "skill_files": "skill_id path content executable",
    "goals": "id title description level status parent_id owner_agent_id",
    "projects": """id name description status lead_agent_id target_date color icon env paused_at execution_policy checks
        package_notes awaits_set_up""",
    "project_goals": "project_id position goal_id",
    "workspaces": "project_id name kind repo_url repo_ref setup_command copy_files dev_command finish retired_at",
    "routines": """id title description status assignee_agent_id project_id goal_id parent_issue_id priority
        concurrency_policy catch_up_policy variables env package_notes awaits_set_up""",
    "routine_triggers": "routine_id kind label enabled cron_expression timezone signing_mode replay_window_sec",
    "budget_policies": """scope_type scope_id amount metric window_kind warn_percent hard_stop_enabled notify_enabled
        is_active is_removed""",
    "labels": "id name color",
    "issues": """id issue_number title description status priority project_id own_goal_id parent_id assignee_agent_id
        assignee_user_id created_by_agent_id request_depth billing_code unblock_descriptor run_allowance
        execution_policy checks created_at started_at completed_at cancelled_at hidden_at package_notes
        awaits_set_up""",
    "issue_blockers": "issue_id blocker_id",
    "issue_labels": "issue_id label_id",
    "comments": "id issue_id author_agent_id author_user_id author_plugin imported_author body deleted_at created_at",
    "documents": "id issue_id key",
    "document_revisions": "document_id revision_number title body",
    "attachments": "issue_id issue_comment_id storage_url object_key content_type byte_size original_filename",
    "work_products": """issue_id type provider title url external_id summary metadata status review_state is_primary
        health_status""",
}

# Of any table: ids and times mean nothing in another installation, and the rest follows from what is exported.
NEVER_EXPORTED = "id company_id seq created_at updated_at"

# The other columns of those tables.
NOT_EXPORTED = {
    # A pause is of the moment.
    "companies": "status",
    "agents": "url_key paused_at folder account timer_sec strikes rests_until escalation_id",
    "skills": "source_type source_locator source_ref source_path source_commit digest imported_digest",
    "skill_files": "digest",
    "projects": "url_key",
    # Paths of this machine.
    "workspaces": "cwd repository_path subfolder copy_from host_id",
    "routines": "latest_revision_number author_user_id author_agent_id author_run_id",
    "routine_triggers": "next_run_at public_id secret_id previous_secret_until",
    "budget_policies": "agent_id project_id goal_id issue_id scope",
    "labels": "name_key",
    # What runs, reviews and people have left on an issue.
    "issues": """identifier status_version priority_rank reviewer_agent_id created_by_user_id origin_run_id
        runs_without_progress statuses_reached reminded answered_by escalation_id requested_for_issue_id
        requester_agent_id execution_state origin_kind origin_id""",
    "comments": "created_by_run_id anchor plugin_key",
    "document_revisions": "change_summary created_by_agent_id created_by_user_id created_by_run_id",
    "attachments": "sha256 created_by_agent_id created_by_user_id created_by_run_id",
    "work_products": "created_by_run_id",
}

# Whole tables, by what an export tells the person when one has rows.
LEFT_OUT = {
    "the values of secrets": "secrets",
    "people and their roles": "memberships invitations",
    "agents' keys": "credentials",
    "the activity log": "activity",
    "runs, with their logs and sessions": """runs run_events wakes chains checkouts issue_locks sessions escalations
        run_log_parts spent_tokens gateway_passes gateway_calls""",
    "cost history": """cost_events monthly_spend spend_totals spend_rankings hourly_spend failed_spend outcomes
        outcome_totals run_costs budget_usage budget_holds budget_incidents""",
    "the company's own model prices": "model_prices",
    "model accounts": "model_accounts",
    "approvals": "approvals approval_comments approval_issues",
    "questions and their answers": "interactions",
    "reviews under way and past verdicts": "review_steps",
    "earlier versions of agents": "agent_config_revisions",
    "routines' earlier versions and firings": "routine_revisions routine_runs",
    "branches and worktrees": "execution_workspaces snapshots",
    "tool servers and their grants": "tool_servers tools tool_grants tool_calls",
    "plugins": "plugins plugin_jobs plugin_state plugin_log plugin_tool_calls",
    "notification channels": "notification_channels notification_deliveries",
}
# And those that nobody would miss.
BOOKKEEPING = (
    "idempotency_keys imports skill_imports issue_counters search_entries discarded_blobs issue_counts run_counts"
)
