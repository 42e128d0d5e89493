"""Stateful stand-ins for Stripe, WeChat Pay and Alipay. They share no code with our clients."""

from tests.support.gateway_servers.alipay import Alipay
from tests.support.gateway_servers.keys import certificate, key_of
from tests.support.gateway_servers.stripe import Stripe
from tests.support.gateway_servers.wechat import WeChat

__all__ = ["Alipay", "Stripe", "WeChat", "certificate", "key_of"]
