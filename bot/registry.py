"""Every platform, source, gateway and helpdesk, named once. An adapter is imported only if used."""

# A platform is used if a group in supportpilot.toml is on it.
PLATFORMS = {
    "feishu": "bot.clients.chat.feishu.platform:Feishu",
    "dingtalk": "bot.clients.chat.dingtalk.platform:DingTalk",
    "wecom": "bot.clients.chat.wecom.platform:WeCom",
}

# A source of help articles is used if it is the kind of one of [[knowledge.sources]].
SOURCES = {
    "feishu_wiki": "bot.clients.sources.feishu_wiki:FeishuWiki",
    "dingtalk_wiki": "bot.clients.sources.dingtalk_wiki:DingTalkWiki",
    "zendesk": "bot.clients.sources.zendesk_guide:ZendeskGuide",
    "sitemap": "bot.clients.sources.sitemap:Sitemap",
}

# Each of the others is used if its setting is there.
GATEWAYS = {
    "webhook": ("PAYOUT_WEBHOOK_URL", "bot.clients.gateways.webhook:PayoutWebhook"),
    "stripe": ("STRIPE_API_KEY", "bot.clients.gateways.stripe:Stripe"),
    "wechat": ("WECHAT_MCH_ID", "bot.clients.gateways.wechat:WeChatPay"),
    "alipay": ("ALIPAY_APP_ID", "bot.clients.gateways.alipay:Alipay"),
}
HELPDESKS = {
    "zendesk": ("ZENDESK_BASE_URL", "bot.clients.helpdesks.zendesk:Zendesk"),
    "chatwoot": ("CHATWOOT_BASE_URL", "bot.clients.helpdesks.chatwoot:Chatwoot"),
    "zammad": ("ZAMMAD_BASE_URL", "bot.clients.helpdesks.zammad:Zammad"),
}
