"""Writing a loss or a risk for people."""


def figure(value: float, digits: int = 4) -> str:
    """An amount for people: a few significant digits, and no exponent for a large one."""
    return f"{value:,.0f}" if abs(value) >= 10**digits - 0.5 else f"{value:,.{digits}g}"
