"""Painless for stays: `strategies.booking`'s rules and prices, on the runs that a home's document holds.

The arithmetic follows that package step by step, so that both round alike.
"""

from rankdesk.search.opensearch.calendar_fields import RUN_FIELDS, SERIES_TYPES
from rankdesk.search.opensearch.cluster import Json
from strategies.base.arrays import day_number
from strategies.booking.prices import ROUNDING_OFFSET, discount_field
from strategies.booking.rules import NOT_BOOKABLE
from strategies.index.calendar import NO_END
from strategies.index.catalog import Catalog
from strategies.index.terms import PRICE_STEPS
from strategies.search import Search

# The bytes of a run: two for its first night, then its value. Both are little-endian.
_RULE, _PRICE = SERIES_TYPES["min_nights"].itemsize, SERIES_TYPES["price"].itemsize
_RUNS = {series: f"runs(doc, '{field}')" for series, field in RUN_FIELDS.items()}

# Each may call those above it, and `value` and `known`. Null stands for a home with no runs.
STAY_FUNCTIONS = {
    "runs": """
        BytesRef runs(Map doc, String field) {
          List own = (List) doc.get(field);
          return own.isEmpty() ? null : (BytesRef) own.get(0);
        }""",
    "shortAt": """
        int shortAt(BytesRef own, int at) {
          return (own.bytes[own.offset + at] & 255) | (own.bytes[own.offset + at + 1] & 255) << 8;
        }""",
    # The offset of the first run that starts after a night.
    "runAfter": """
        int runAfter(BytesRef own, int width, int night) {
          int low = 0, high = own.length / width;
          while (low < high) {
            int middle = (low + high) / 2;
            if (shortAt(own, middle * width) > night) high = middle; else low = middle + 1;
          }
          return low * width;
        }""",
    "ruleOn": f"""
        int ruleOn(BytesRef own, int night) {{
          int at = own == null ? 0 : runAfter(own, {_RULE}, night);
          return at == 0 ? 0 : shortAt(own, at - 2);
        }}""",
    "minimum": f"""
        double minimum(Map doc, int night) {{
          int own = ruleOn({_RUNS["min_nights"]}, night);
          return own > 0 ? own : known(value(doc, 'min_nights'), 0.0);
        }}""",
    "maximum": f"""
        double maximum(Map doc, int night) {{
          int own = ruleOn({_RUNS["max_nights"]}, night);
          return own > 0 ? own : known(value(doc, 'max_nights'), Double.MAX_VALUE);
        }}""",
    "mayArrive": f"""
        boolean mayArrive(Map doc, int day) {{ return ruleOn({_RUNS["closed_to_arrival"]}, day) == 0; }}""",
    "mayDepart": f"""
        boolean mayDepart(Map doc, int day) {{ return ruleOn({_RUNS["closed_to_departure"]}, day) == 0; }}""",
    "isFree": f"""
        boolean isFree(BytesRef blocked, int start, int stop) {{
          if (blocked == null) return true;
          int at = runAfter(blocked, {_RULE}, start);
          if (at > 0 && shortAt(blocked, at - 2) > 0) return false;
          return at == blocked.length || shortAt(blocked, at) >= stop;
        }}""",
    # The first of `starts` from which a stay can be booked.
    "bookableStart": f"""
        int bookableStart(Map doc, List starts, int nights) {{
          BytesRef blocked = {_RUNS["blocked"]};
          for (int index = 0; index < starts.size(); index++) {{
            int start = starts.get(index), stop = start + nights;
            if (!isFree(blocked, start, stop) || minimum(doc, start) > nights) continue;
            long last = doc['last_night'].value;
            if (last != {NO_END} && (last < stop - 1 || doc['first_night'].value > start)) continue;
            if (maximum(doc, start) >= nights && mayArrive(doc, start) && mayDepart(doc, stop)) return start;
          }}
          return {NOT_BOOKABLE};
        }}""",
    # The first night that a home is priced on, as in `Candidates.starts`.
    "firstNight": f"""
        int firstNight(Map doc, Map stay) {{
          List starts = (List) stay.get('starts');
          int start = starts == null ? {NOT_BOOKABLE} : bookableStart(doc, starts, (int) stay.get('nights'));
          return start == {NOT_BOOKABLE} ? (int) stay.get('start') : start;
        }}""",
    # The price of the run before an offset, in thousandths.
    "priceBefore": f"""
        long priceBefore(BytesRef own, int at) {{
          long steps = 0;
          if (at == 0) return steps;
          for (int back = 2; back < {_PRICE}; back += 2) steps = steps << 16 | shortAt(own, at - back);
          return steps;
        }}""",
    "ownPrice": """
        double ownPrice(Map doc) {
          double amount = value(doc, 'price');
          return amount == 0 ? Double.NaN : amount;
        }""",
    "accommodation": f"""
        double accommodation(Map doc, Map stay, int nights) {{
          BytesRef own = {_RUNS["price"]};
          if (own == null) return ownPrice(doc) * nights;
          int night = firstNight(doc, stay), stop = night + nights, unpriced = 0;
          double sum = 0;
          for (int at = runAfter(own, {_PRICE}, night); night < stop; at += {_PRICE}) {{
            int next = at < own.length && shortAt(own, at) < stop ? shortAt(own, at) : stop;
            double steps = priceBefore(own, at);
            if (steps == 0) unpriced += next - night; else sum += steps * (next - night);
            night = next;
          }}
          return sum / {PRICE_STEPS} + (unpriced == 0 ? 0.0 : ownPrice(doc) * unpriced);
        }}""",
    "withFees": """
        double withFees(Map doc, Map stay, int nights, double amount) {
          String discount = (String) stay.get('discount');
          if (discount != null) amount -= amount * known(value(doc, discount), 0.0) / 100;
          double extra = (int) stay.get('guests') - value(doc, 'guests_included');
          if (extra > 0) amount += known(value(doc, 'extra_guest_fee'), 0.0) * extra * nights;
          return amount + known(value(doc, 'cleaning_fee'), 0.0);
        }""",
    # A stay's total over its nights, or with no stay the home's own price, which is in `field`.
    "price": f"""
        double price(Map doc, String field, Map stay) {{
          if (stay == null) return value(doc, field);
          Map fees = (Map) stay.get('service_fees');
          def fee = fees.isEmpty() ? 0 : fees.getOrDefault(Long.toString(doc['market'].value), 0);
          if (fee == null) return Double.NaN;
          int nights = (int) stay.get('nights');
          double scale = stay.get('scale'), factor = 1 + (double) fee / 100;
          double amount = withFees(doc, stay, nights, accommodation(doc, stay, nights));
          return Math.floor(amount * (factor * scale) + {ROUNDING_OFFSET!r}) / (scale * nights);
        }}""",
    # For a hit: the first night of its stay, then the first night and the price of each run within the stay.
    "offer": f"""
        List offer(Map doc, Map stay) {{
          int start = firstNight(doc, stay), stop = start + (int) stay.get('nights');
          List numbers = [start];
          BytesRef own = {_RUNS["price"]};
          if (own == null) return numbers;
          for (int at = runAfter(own, {_PRICE}, start), night = start; night < stop; at += {_PRICE}) {{
            numbers.add(night);
            numbers.add(priceBefore(own, at));
            night = at < own.length ? shortAt(own, at) : stop;
          }}
          return numbers;
        }}""",
}


def dates_param(search: Search) -> Json:
    """Describe a search's dates for `firstNight`. `starts` lists the flexible ones, the best first."""
    stay = search.stay
    assert stay is not None
    starts = stay.possible_starts(day_number(search.today)) if stay.flex_days else None
    return {"start": stay.start, "nights": stay.nights, "starts": starts}


def priced_stay_param(search: Search, catalog: Catalog) -> Json | None:
    """Describe a search's `priced_stay` for `price`, or return None if it has none.

    `service_fees` has the markets that charge one, by id, and null for those of another currency.
    """
    if not (stay := search.priced_stay):
        return None
    fees = {
        str(market.id): market.service_fee if market.currency == search.market.currency else None
        for market in catalog.markets.values()
    }
    return dates_param(search) | {
        "guests": search.guests or 1,
        "discount": discount_field(stay.nights),
        "scale": 10**search.market.currency_decimals,
        "service_fees": {market: fee for market, fee in fees.items() if fee != 0},
    }
