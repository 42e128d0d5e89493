from agent.tools import account, calculator, help_centre, purchases, refunds
from agent.tools.tool import Tool

TOOLS: dict[str, Tool] = {
    each.name: each
    for each in (
        account.get_customer,
        account.list_subscriptions,
        account.list_invoices,
        purchases.list_orders,
        purchases.list_packages,
        account.past_tickets,
        account.query_billing,
        refunds.check_refund,
        help_centre.search_help,
        help_centre.read_help,
        calculator.calculate,
    )
}
