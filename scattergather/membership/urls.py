from django.conf import settings
from django.urls import path

from scattergather.membership.views import members, sign_in

urlpatterns = [
    path("sign-in", sign_in.SignInView.as_view(), name="sign-in"),
    path("sign-in/<slug:secret>", sign_in.sign_in_with_link, name="sign-in-link"),
    path("sign-out", sign_in.sign_out_user, name="sign-out"),
    path("oidc", sign_in.redirect_to_provider, name="single-sign-on"),
    path(
        "oidc/callback",
        sign_in.handle_provider_callback,
        {"provider_id": settings.OIDC_ISSUER},
        name="openid_connect_callback",
    ),
    path("accounts", members.manage_accounts, name="accounts"),
    path("collections/<slug:slug>/members", members.manage_members, name="members"),
    path("collections/<slug:slug>/members/role", members.set_role, name="set-role"),
    path("collections/<slug:slug>/leave", members.leave_collection, name="leave-collection"),
    path("collections/<slug:slug>/policy", members.change_policy, name="policy"),
    path("invitations/<slug:secret>", members.accept_invitation, name="invitation"),
    path("invitations/<int:invitation_id>/withdraw", members.withdraw_invitation, name="withdraw-invitation"),
]
