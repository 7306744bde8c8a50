from django.urls import path

from scattergather.accounts.views import account, passwords

urlpatterns = [
    path("forgotten", passwords.request_password_reset, name="forgotten-password"),
    path("reset/<slug:uidb64>/<slug:token>", passwords.ResetPasswordView.as_view(), name="reset-password"),
    path("account", account.show_account, name="account"),
    path("account/password", passwords.change_password, name="password"),
    path("account/tokens/<int:token_id>/revoke", account.revoke_token, name="revoke-token"),
]
