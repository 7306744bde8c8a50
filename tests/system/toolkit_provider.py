"""A real OpenID Connect provider, Django OAuth Toolkit, with one client and one user who is signed in.

Usage: python toolkit_provider.py PORT REDIRECT_URI, in a directory for its database.
"""

import sys

import django
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from django.conf import settings
from django.core.management import call_command
from django.urls import include, path

CLIENT_ID, CLIENT_SECRET = "scattergather", "known-to-both"
urlpatterns = []


def sign_in_only_user(get_response):
    from django.contrib.auth.models import User

    def handle_request(request):
        request.user = User.objects.get()
        return get_response(request)

    return handle_request


def main(port, redirect_uri):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    app_labels = ("auth", "contenttypes", "sessions", "oauth2_provider")
    settings.configure(
        ALLOWED_HOSTS=["127.0.0.1"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "provider.sqlite3"}},
        INSTALLED_APPS=[*(f"django.contrib.{label}" for label in app_labels[:-1]), "oauth2_provider"],
        MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware", f"{__name__}.sign_in_only_user"],
        MIGRATION_MODULES=dict.fromkeys(app_labels),
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_RSA_PRIVATE_KEY": key.decode(),
            "SCOPES": dict.fromkeys(["openid", "profile", "email"], ""),
        },
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        ROOT_URLCONF=__name__,
        SECRET_KEY="provider",
    )
    django.setup()
    from django.contrib.auth.models import User
    from django.utils import timezone
    from oauth2_provider.models import Application

    urlpatterns.append(path("", include("oauth2_provider.urls")))
    call_command("migrate", run_syncdb=True, verbosity=0)
    User.objects.create(username="colleague", last_login=timezone.now())
    Application.objects.create(
        client_id=CLIENT_ID,
        client_secret=CLIENT_SECRET,
        client_type=Application.CLIENT_CONFIDENTIAL,
        authorization_grant_type=Application.GRANT_AUTHORIZATION_CODE,
        algorithm=Application.RS256_ALGORITHM,
        redirect_uris=redirect_uri,
        skip_authorization=True,
    )
    call_command("runserver", f"127.0.0.1:{port}", use_reloader=False, skip_checks=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
