"""Reading a model's rates from the data that genai-prices bundles. Nothing here uses the network."""

from datetime import UTC, date, datetime, time

from genai_prices import Usage, calc_price
from genai_prices.types import ConditionalPrice, ModelInfo, ModelPrice, StartDateConstraint, TimeOfDateConstraint

from .counts import QUARTER_MS, QUARTERS_A_DAY, REQUEST_SIZES

# Prices, of which the last that is in force counts. Each has the quarter of an hour since 1970 from which it holds,
# the quarters of a UTC day at which it starts and stops, and four rates for each size of request. It is plain data,
# so that it can be cached.
Schedule = list[tuple[int, int, int, list[list[float]]]]


def schedule_of(model: str) -> Schedule:
    """Empty if the model is unknown. A gateway's prefix, as in anthropic/claude-opus-4, is tried as the provider."""
    provider, _, name = model.rpartition("/")
    info = _find(model, None) or _find(name, provider or None) or _find(name, None)
    if info is None:
        return []
    prices = [ConditionalPrice(prices=info.prices)] if isinstance(info.prices, ModelPrice) else info.prices
    schedule: Schedule = []
    for price in prices:
        first, hours = 0, (0, QUARTERS_A_DAY)
        if isinstance(price.constraint, StartDateConstraint):
            first = (price.constraint.start_date - date(1970, 1, 1)).days * QUARTERS_A_DAY
        elif isinstance(price.constraint, TimeOfDateConstraint):
            hours = _quarter(price.constraint.start_time), _quarter(price.constraint.end_time)
        schedule.append((first, *hours, [_rates(price.prices, size) for size in REQUEST_SIZES]))
    return schedule


def _find(model: str, provider: str | None) -> ModelInfo | None:
    try:
        return calc_price(Usage(), model, provider_id=provider).model
    except LookupError:
        return None


def _quarter(moment: time) -> int:
    seconds = datetime.combine(date(1970, 1, 1), moment, moment.tzinfo or UTC).timestamp()
    return int(seconds * 1000 // QUARTER_MS) % QUARTERS_A_DAY


def _rates(price: ModelPrice, size: int) -> list[float]:
    """Dollars for one token of each kind, in a request of just under `size` input tokens."""
    count = size - 1
    fresh = price.calc_price(Usage(input_tokens=count, output_tokens=count))
    read = price.calc_price(Usage(input_tokens=count, cache_read_tokens=count))
    written = price.calc_price(Usage(input_tokens=count, cache_write_tokens=count))
    totals = fresh["input_price"], fresh["output_price"], read["input_price"], written["input_price"]
    return [float(total / count) for total in totals]
