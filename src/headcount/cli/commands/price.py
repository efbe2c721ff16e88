from typing import Annotated

from headcount.base.money import format_rate
from headcount.cli import inputs
from headcount.cli.client.api import Json
from headcount.cli.command import Commands
from headcount.cli.failure import Failure
from headcount.cli.inputs import argument, given, micros, option
from headcount.cli.output.printer import Columns
from headcount.cli.output.words import listed
from headcount.cli.session import Session

app = Commands("price", "Set the company's own model prices, in dollars per million tokens.")

Model = Annotated[str, argument("MODEL", "Its whole name, as the provider spells it.")]
Provider = Annotated[str | None, option("NAME", "Such as anthropic, openai or google. By default any.")]


@app.add("list")
def list_prices(cli: Session, limit: inputs.Limit = 100, offset: inputs.Offset = 0) -> list[Json]:
    """List the prices that replace the published ones."""
    prices = cli.page(f"{cli.names.company_path}/model-prices", limit, offset)
    columns: Columns = {
        "MODEL": lambda price: price["model"],
        "PROVIDER": lambda price: price["provider"] or "any",
        "INPUT": lambda price: format_rate(price["inputMicros"]),
        "OUTPUT": lambda price: format_rate(price["outputMicros"]),
        "CACHE READ": lambda price: format_rate(price["cacheReadMicros"]),
        "CACHE WRITE": lambda price: format_rate(price["cacheWriteMicros"]),
    }
    cli.out.table(columns, prices, empty="The published prices apply. To set your own: headcount price set --help")
    if prices:
        cli.out.say("For a million tokens.")
    return prices


@app.add("set")
def set_price(
    cli: Session,
    model: Model,
    fresh: Annotated[str, option("DOLLARS", "For a million input tokens. 0 for a free model.", "--input")],
    output: Annotated[str, option("DOLLARS", "For a million output tokens.")],
    cache_read: Annotated[str | None, option("DOLLARS", "By default the same as input.")] = None,
    cache_write: Annotated[str | None, option("DOLLARS", "By default the same as input.")] = None,
    provider: Provider = None,
) -> Json:
    """Set a model's price from now on. Earlier calls keep what they cost."""
    typed = given(inputMicros=fresh, outputMicros=output, cacheReadMicros=cache_read, cacheWriteMicros=cache_write)
    body = given(model=model, provider=provider) | {name: micros(rate) for name, rate in typed.items()}
    price: Json = cli.api.post(f"{cli.names.company_path}/model-prices", body)
    rates = f"{format_rate(price['inputMicros'])} in and {format_rate(price['outputMicros'])} out"
    cli.out.say(f"{price['model']} now costs {rates}, for a million tokens.")
    cli.out.say("Earlier entries stay as they are. `headcount cost correct` prices one from its tokens.")
    return price


@app.add("remove")
def remove(cli: Session, model: Model, provider: Provider = None) -> Json:
    """Go back to a model's published price, if it has one."""
    path = f"{cli.names.company_path}/model-prices"
    own = {each["provider"]: each for each in cli.api.every(path) if each["model"] == model}
    if not own:
        raise Failure(f'The company has no price of its own for "{model}". `headcount price list` shows them.')
    price = own.get(provider) or (next(iter(own.values())) if provider is None and len(own) == 1 else None)
    if price is None:
        providers = listed(each or "any provider" for each in own)
        raise Failure(f"{model} is priced for {providers}. Say which with --provider, or leave that out for any.")
    removed: Json = cli.api.delete(f"{path}/{price['id']}")
    cli.out.say(f"Removed the company's price for {model}.")
    return removed
