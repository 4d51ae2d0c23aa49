"""A small Django application with a front end. Its test passes on PostgreSQL alone."""

import json

_MANAGE = """import os
import sys

from django.core.management import execute_from_command_line

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
execute_from_command_line(sys.argv)
"""
_SETTINGS = """import os
from urllib.parse import urlsplit

address = urlsplit({address})
INSTALLED_APPS = ["orders"]
DATABASES = {{
    "default": {{
        "ENGINE": "django.db.backends.postgresql",
        "HOST": address.hostname,
        "PORT": address.port,
        "USER": address.username,
        "NAME": address.path[1:],
    }}
}}
"""
_MODELS = """from django.db import models


class Order(models.Model):
    id = models.BigAutoField(primary_key=True)
    details = models.JSONField()
"""
_MIGRATION = """from django.db import migrations, models


class Migration(migrations.Migration):
    operations = [
        migrations.CreateModel(
            "Order", [("id", models.BigAutoField(primary_key=True)), ("details", models.JSONField())]
        )
    ]
"""
_TESTS = """from django.db import connection
from django.test import TestCase

from orders.models import Order


class Orders(TestCase):
    def test_one_is_found_by_its_details(self):
        Order.objects.create(details={"item": "tea", "count": 2})
        self.assertEqual(Order.objects.filter(details__contains={"item": "tea"}).count(), 1)
        self.assertEqual(connection.vendor, "postgresql")
"""
_LOCKED = {"": {"dependencies": {"left": "1"}}, "node_modules/left": {"version": "1.0.0", "license": "ISC"}}
FRONT_END = {
    "package.json": json.dumps({"name": "web", "version": "1.0.0", "dependencies": {"left": "1"}}),
    "package-lock.json": json.dumps({"lockfileVersion": 3, "packages": _LOCKED}),
}


def files(address=None):
    """Without an address, the settings need DATABASE_URL."""
    return {
        "manage.py": _MANAGE,
        "shop/__init__.py": "",
        "shop/settings.py": _SETTINGS.format(
            address=repr(address) if address else 'os.environ["DATABASE_URL"]'
        ),
        "orders/__init__.py": "",
        "orders/models.py": _MODELS,
        "orders/migrations/__init__.py": "",
        "orders/migrations/0001_initial.py": _MIGRATION,
        "orders/tests.py": _TESTS,
        "requirements/base.txt": "django\n",
        "requirements/prod.txt": "-r base.txt\npsycopg[binary]\n",
        "requirements/local.txt": "-r prod.txt\nruff\n",
    }


def under(folder, contents):
    return {f"{folder}/{name}": content for name, content in contents.items()}
