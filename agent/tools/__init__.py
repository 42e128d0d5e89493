"""What the agent can look up or propose. Code and the model use the same tools, the same way."""

from agent.tools import account, help_centre, refunds
from agent.tools.tool import Tool

TOOLS: dict[str, Tool] = {
    each.name: each
    for each in (
        account.get_customer,
        account.list_subscriptions,
        account.list_invoices,
        account.past_tickets,
        account.query_billing,
        refunds.check_refund,
        refunds.propose_refund,
        help_centre.search_help,
    )
}
