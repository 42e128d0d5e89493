"""The company's own payout webhook, for payments that no other gateway serves."""

from bot.clients.errors import OutcomeUnknown
from bot.clients.gateways.gateway import Gateway, Payout, Report
from bot.clients.http import Http, json_of
from bot.clients.webhooks import Endpoint
from bot.config.environment import Environment, WebhookSettings


class PayoutWebhook(Endpoint, Gateway):
    setting = "PAYOUT_WEBHOOK_URL"

    def __init__(self, env: Environment, http: Http) -> None:
        settings = WebhookSettings.of(env)
        super().__init__(http, settings.payout_webhook_url, settings)

    async def look_up(self, payout: Payout) -> None:
        """It is asked by sending again, since it treats `refund_id` as its idempotency key."""

    async def send(self, payout: Payout) -> Report:
        response = await self.post(
            f"pay_{payout.key}",
            "refund.pay",
            refund_id=payout.key,
            invoice_id=payout.charge_id,
            payment_ref=payout.payment_ref,
            amount=payout.amount.figure,
            currency=payout.amount.currency,
        )
        status = json_of(response).get("status")
        if response.is_success and status in ("paid", "pending", "failed"):
            return Report(status)
        # Not even a 4xx proves that an earlier attempt moved no money.
        raise OutcomeUnknown(
            f"{self.setting} answered HTTP {response.status_code} without a status"
        )
