"""Tests a runtime with the variables that a run would have."""

import logging

import msgspec

from headcount.base.database import Reader
from headcount.base.http.routing import Write
from headcount.base.http.shapes import JsonObject
from headcount.base.settings import Settings
from headcount.domain.agents import model_account, plugin_adapter
from headcount.domain.agents.config import adapter_named
from headcount.domain.agents.hidden_settings import as_variables, with_values
from headcount.domain.secrets.hidden import mask_text
from headcount.domain.secrets.resolve import Layer, record_uses, resolve
from headcount.runtimes.contract import Check, RuntimeReport, SetupError, Surroundings
from headcount.runtimes.gateway import Gateway
from headcount.runtimes.plugins.adapter import PLUGIN
from headcount.runtimes.registry import fault_of_package

log = logging.getLogger(__name__)


async def try_runtime(
    db: Reader, write: Write, settings: Settings, owner: str, adapter_type: str, adapter_config: JsonObject
) -> RuntimeReport:
    adapter = adapter_named(adapter_type)
    if adapter_type == PLUGIN and (problem := await plugin_adapter.problem_with(db, adapter_config.get("plugin", ""))):
        checks = [Check("plugin_unusable", "error", problem)]
        return RuntimeReport(adapter_type=adapter_type, status="fail", installed=False, checks=checks)
    account = await model_account.named_by(db, adapter_config)
    try:
        bound = await resolve(db, settings, [Layer(owner, as_variables(adapter_config))])
        if account:
            await model_account.key_uses(db, settings, account)
            bound.env[Gateway(account.provider, "", "").key_variable] = "the-token-of-a-run"
    except SetupError as error:
        check = Check("secret_unusable", "error", str(error))
        return RuntimeReport(adapter_type=adapter_type, status="fail", installed=False, checks=[check])
    if bound.uses:
        await write(lambda tx: record_uses(tx, bound.uses, purpose="runtime test"))
    config = msgspec.convert(with_values(adapter_config, bound.env), adapter.config_type)
    try:
        report = await adapter.test_connection(
            config, Surroundings(settings.home.agents_dir, settings.private_networks)
        )
    except Exception as error:
        if not (fault := fault_of_package(adapter, error)):
            raise
        log.exception("The test of the adapter %s failed", adapter_type)
        return RuntimeReport(
            adapter_type=adapter_type, status="fail", installed=False, checks=[Check("adapter_broken", "error", fault)]
        )
    if account:
        report.checks.append(Check("gateway", "info", f"Its model calls go through the model account {account.name}."))
    report.version = report.version and mask_text(report.version, bound.hidden)
    for check in report.checks:
        check.message = mask_text(check.message, bound.hidden)
        check.hint = check.hint and mask_text(check.hint, bound.hidden)
    return report
