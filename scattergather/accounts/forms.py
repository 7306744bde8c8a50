from django import forms
from django.contrib.auth.forms import AuthenticationForm, UserCreationForm

from scattergather.accounts.models import MAX_USER_NAME_LENGTH, User
from scattergather.accounts.services import users
from scattergather.core.text import clean_name


class NameField(forms.CharField):
    def __init__(self) -> None:
        widget = forms.TextInput({"autocomplete": "name", "dir": "auto", "autofocus": True})
        super().__init__(
            label="Your name",
            help_text="As others will see it.",
            max_length=MAX_USER_NAME_LENGTH,
            widget=widget,
        )

    def clean(self, value: object) -> str:
        return clean_name(super().clean(value))


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": "That username and password do not match.",
    }

    def clean_username(self) -> str:
        return users.resolve_username(self.cleaned_data["username"])


class NewAccountForm(UserCreationForm):  # type: ignore[type-arg]
    name = NameField()

    class Meta:
        model = User
        fields = ["name", "username"]
        help_texts = {"username": "For signing in. Letters, digits and @ . + - _ only."}

    def clean_username(self) -> str:
        users.ensure_administrator()  # Reserves the administrator's username.
        return super().clean_username()


class ProfileForm(forms.ModelForm):  # type: ignore[type-arg]
    name = NameField()

    class Meta:
        model = User
        fields = ["name", "email"]
        help_texts = {"email": "Optional. Used only to reset your password."}


class GuestForm(forms.Form):
    name = NameField()
