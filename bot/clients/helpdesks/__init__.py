"""Helpdesks: one module for each, behind `helpdesk.Helpdesk`."""
