"""Reading a running API's metrics as Prometheus does."""

from prometheus_client.parser import text_string_to_metric_families


def figure(caller, name, /, **labels):
    answer = caller.get("metrics")
    assert answer.status_code == 200, answer.text
    samples = [one for family in text_string_to_metric_families(answer.text) for one in family.samples]
    return sum(one.value for one in samples if (one.name, one.labels) == (f"rankdesk_{name}", labels))
