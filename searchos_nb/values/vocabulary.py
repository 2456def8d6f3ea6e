"""How magnitudes, currencies and units are written.

pint converts, but is never given a page's words: it takes "at", "are" and "as" for units.
"""


def _by_spelling(table: dict[str, str]) -> dict[str, str]:
    return {spelling: meaning for meaning, spellings in table.items() for spelling in spellings.split("|")}


# The powers of ten that CLDR lacks, in any case. `locales.magnitude_named` has the rest.
MAGNITUDES = (
    {"hundred": 2, "百": 2, "千": 3, "tsd": 3, "mn": 6, "bn": 9, "bln": 9, "tn": 12, "trn": 12}
    | {f"10^{power}": power for power in (3, 4, 6, 8, 9, 12)}
    | {"10³": 3, "10⁴": 4, "10⁶": 6, "10⁸": 8, "10⁹": 9, "10¹²": 12}
)
RUPEE_MAGNITUDES = {
    "cr": 7,
    "crs": 7,
    "l": 5,
    "lac": 5,
    "lacs": 5,
}  # beside any other figure, these are credits and litres

# These are also metres, kelvins, bytes and tonnes, so the context decides.
LETTER_MAGNITUDES = {"k": 3, "K": 3, "m": 6, "M": 6, "MM": 6, "mm": 6, "b": 9, "B": 9, "T": 12}

# A pattern for the labels that are sums of money without naming a currency.
MONEY_WORDS = (
    "revenues?|sales|turnover|profits?|loss(?:es)?|income|earnings|ebit(?:da)?|assets|liabilities|equity|debt|cash"
    "|costs?|expenses?|expenditures?|spending|budget|capex|gdp|umsatz"
)

# A sign stands for every currency that uses it. ISO 4217 codes come from babel.
_DOLLARS = "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP"
CURRENCIES = _by_spelling(
    {
        _DOLLARS: "$|dollar|dollars",
        "USD": "US$|US $|U.S.$|$US|US dollar|US dollars|U.S. dollar|U.S. dollars|美元|美金|usd",
        "CAD": "C$|CA$|Can$|Canadian dollars|加元",
        "AUD": "A$|AU$|Australian dollars|澳元",
        "NZD": "NZ$",
        "SGD": "S$",
        "HKD": "HK$|港元|港币",
        "TWD": "NT$|新台币",
        "MXN": "MX$",
        "BRL": "R$|reais",
        "EUR": "€|euro|euros|欧元|eur",
        "GBP": "£|pounds sterling|英镑|gbp",
        "JPY CNY": "¥|￥",
        "JPY": "JP¥|yen|円|日元",
        "CNY": "CN¥|RMB|yuan|renminbi|元|人民币|元人民币",
        "INR": "₹",
        "INR PKR LKR NPR": "Rs|Rs.|rupee|rupees",
        "KRW": "₩|韩元|원",
        "RUB": "₽|rubles|roubles|руб|卢布",
        "TRY": "₺|TL|lira",
        "CHF": "Swiss francs|瑞士法郎",
        "SEK NOK DKK ISK": "kr|kronor|kroner",
        "PLN": "zł",
        "ILS": "₪",
        "NGN": "₦",
        "PHP": "₱",
        "THB": "฿|baht",
        "VND": "₫",
        "IDR": "Rp",
    }
)

# Hundredths of a currency.
MINOR_UNITS = _by_spelling({f"{_DOLLARS} EUR": "¢|￠|c|cent|cents|Cent|Cents|ct|cts", "GBP": "p|pence|GBp|GBX"})

_PREFIXED = {
    "m": "k c m µ n",
    "g": "k m µ",
    "s": "m µ n",
    "W": "k M G T m",
    "Wh": "k M G T",
    "J": "k M G T P",
    "Hz": "k M G T",
    "Pa": "h k M G",
    "V": "k m",
    "N": "k M",
    "eV": "k M G T",
    "Ah": "m",
    "L": "m",
    "B": "k M G T P Ki Mi Gi Ti",
    "bit": "k M G",
}

# Symbols keep their case. The meanings are pint's names.
SYMBOLS = {
    prefix + base: prefix + base for base, prefixes in _PREFIXED.items() for prefix in ("", *prefixes.split())
} | _by_spelling(
    {
        "km": "Km|KM|kms|км|公里|千米",
        "m": "м|米|公尺",
        "cm": "厘米",
        "mm": "毫米",
        "µm": "μm|微米",
        "mile": "mi|英里",
        "foot": "ft|英尺",
        "inch": "in|英寸",
        "yard": "yd|yds",
        "nautical_mile": "nmi|海里",
        "au": "AU|au",
        "light_year": "ly|光年",
        "hectare": "ha|公顷",
        "km**2": "㎢|sqkm|平方公里|平方千米",
        "m**2": "㎡|sqm|平方米",
        "foot**2": "sqft",
        "mile**2": "sqmi|平方英里",
        "km**3": "立方千米|立方公里",
        "m**3": "立方米",
        "cm**3": "cc",
        "L": "l|升",
        "mL": "ml|毫升",
        "gallon": "gal",
        "kg": "Kg|KG|кг|公斤|千克",
        "g": "克",
        "tonne": "t|吨",
        "kilotonne": "kt",
        "megatonne": "Mt",
        "gigatonne": "Gt",
        "pound": "lb|lbs",
        "ounce": "oz",
        "s": "sec|secs|秒",
        "minute": "min|mins|Min|Mins|MIN|MINS|分钟",
        "hour": "h|hr|hrs|Hr|Hrs|HR|HRS|小时",
        "day": "d|天",
        "month": "个月",
        "year": "yr|yrs|岁",
        "km/hour": "kph|kmh",
        "mile/hour": "mph",
        "knot": "kn",
        "degC": "°C|° C|ºC|℃|摄氏度",
        "degF": "°F|° F|ºF|℉",
        "K": "K",
        "degree": "°",
        "W": "瓦",
        "kW": "KW|千瓦",
        "MW": "兆瓦",
        "kWh": "千瓦时",
        "horsepower": "hp|bhp",
        "kB": "KB",
        "Mbit/s": "Mbps",
        "Gbit/s": "Gbps",
        "kcal": "kcal|Kcal|kCal",
        "mol": "mol",
        "bar": "bar",
        "psi": "psi",
        "percent": "%",
        "permille": "‰",
        "ppm": "ppm",
    }
)

# Names are read in any case, with or without a plural "s".
NAMES = _by_spelling(
    {
        "km": "kilometre|kilometer",
        "m": "metre|meter",
        "cm": "centimetre|centimeter",
        "mm": "millimetre|millimeter",
        "nm": "nanometre|nanometer",
        "mile": "mile",
        "foot": "foot|feet",
        "inch": "inch|inches",
        "yard": "yard",
        "nautical_mile": "nautical mile",
        "light_year": "light year|light-year",
        "hectare": "hectare",
        "acre": "acre",
        "acre_foot": "acre-foot|acre-feet|acre feet|acre⋅ft|acre·ft",
        "L": "litre|liter",
        "gallon": "gallon",
        "oil_barrel": "barrel|bbl",
        "kg": "kilogram|kilo",
        "g": "gram",
        "tonne": "tonne|metric ton|metric tonne|ton",
        "short_ton": "short ton",
        "long_ton": "long ton",
        "pound": "pound",
        "ounce": "ounce",
        "s": "second",
        "minute": "minute",
        "hour": "hour",
        "day": "day",
        "week": "week",
        "month": "month",
        "year": "year|annum",
        "knot": "knot",
        "degC": "celsius|degrees celsius",
        "degF": "fahrenheit|degrees fahrenheit",
        "K": "kelvin",
        "degree": "degree",
        "W": "watt",
        "kW": "kilowatt",
        "MW": "megawatt",
        "GW": "gigawatt",
        "kWh": "kilowatt-hour|kilowatt hour",
        "MWh": "megawatt-hour|megawatt hour",
        "GWh": "gigawatt-hour|gigawatt hour",
        "V": "volt",
        "horsepower": "horsepower",
        "kcal": "kilocalorie|calorie",
        "B": "byte",
        "kB": "kilobyte",
        "MB": "megabyte",
        "GB": "gigabyte",
        "TB": "terabyte",
        "percent": "percent|per cent|pct",
    }
)
