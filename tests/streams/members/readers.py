"""Readers of two subjects, and the calls that change their records."""

import json

from tests.support import ICE, SHOES, day_of, yesterday

CATALOG = (
    "id,title,url,keywords\n"
    "ice,バニラアイスクリーム,https://shop.example/ice,アイスクリーム\n"
    "shoe,Trail running shoes,https://shop.example/shoe,running shoes\n"
)


def day_of_both(user, days_ago=1):
    """Pages on ice cream, and after them pages on shoes."""
    return day_of(*ICE, *SHOES, user=user, day=yesterday(days_ago))


def labels(record):
    return [each["label"] for each in record["interests"]]


def shoes_label(record):
    (label,) = (each for each in labels(record) if each.isascii())
    return label


def put(client, user_id, part, **body):
    response = client.call("PUT", f"/v1/users/{user_id}/{part}", json.dumps(body))
    assert response.status == 200, response.body
    return json.loads(response.body)
