from decimal import Decimal

_SYMBOLS = {"CNY": "¥", "USD": "US$", "EUR": "€", "GBP": "£", "HKD": "HK$"}


def money(amount: Decimal, currency: str) -> str:
    return f"{_SYMBOLS.get(currency, currency + ' ')}{amount:,.2f}"
