"""Changing and resetting a password."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, PasswordResetForm, SetPasswordForm
from django.contrib.auth.views import PasswordResetConfirmView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.http import require_http_methods

from scattergather.accounts.authentication import LINK_SIGN_IN_KEY, get_client_address, sign_in_user
from scattergather.accounts.requests import Request
from scattergather.accounts.services.rate_limits import RateLimit
from scattergather.accounts.services.users import require_account
from scattergather.core.events.services.channels import publish_access_change

ADDRESS_RESET_LIMIT = RateLimit(30, "requests from your network", minutes=60)
EMAIL_RESET_LIMIT = RateLimit(5, "requests for this address", minutes=60)


@require_http_methods(["GET", "POST"])
def change_password(request: Request) -> HttpResponse:
    require_account(request.user)
    # A user who signed in with a link may have forgotten the old password.
    requires_old_password = request.user.has_usable_password() and not request.session.get(LINK_SIGN_IN_KEY)
    form = (PasswordChangeForm if requires_old_password else SetPasswordForm)(
        request.user, request.POST or None
    )
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        publish_access_change()  # The user's other browsers are signed out.
        request.session.pop(LINK_SIGN_IN_KEY, None)
        messages.success(request, f"Your password is set. Sign in as “{request.user.username}” from now on.")
        return redirect("home")
    return render(request, "accounts/password.html", {"form": form})


@login_not_required
@require_http_methods(["GET", "POST"])
def request_password_reset(request: HttpRequest) -> HttpResponse:
    form = PasswordResetForm(request.POST or None)
    is_sent = bool(settings.EMAIL_URL) and form.is_valid()
    if is_sent:
        ADDRESS_RESET_LIMIT.record_event(get_client_address(request))
        EMAIL_RESET_LIMIT.record_event(form.cleaned_data["email"].casefold())
        form.save(
            request=request,
            use_https=request.is_secure(),
            subject_template_name="accounts/mail/reset_subject.txt",
            email_template_name="accounts/mail/reset.txt",
        )
    context = {"form": form, "has_mail": bool(settings.EMAIL_URL), "sent": is_sent}
    return render(request, "accounts/forgotten.html", context)


class ResetPasswordView(PasswordResetConfirmView):
    template_name = "accounts/password.html"
    success_url = reverse_lazy("home")

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        publish_access_change()
        if form.user.is_active:
            sign_in_user(self.request, form.user)
        return response
