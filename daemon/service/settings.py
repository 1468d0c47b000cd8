"""The station file's `campaigns` and `service` sections."""

from ...models.schema import Schema


class Campaign(Schema):
    name: str


class ServiceSettings(Schema):
    pass
