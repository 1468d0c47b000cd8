"""The station file's `monitoring` section."""

from ...models.schema import Schema


class MonitoringSettings(Schema):
    pass
