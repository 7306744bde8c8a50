"""The base of forms whose values a service function validates."""

from typing import Any

from django import forms

from scattergather.errors import UserError


class ServiceForm(forms.Form):
    def get_cleaned_values(self) -> dict[str, Any]:
        """Return the parsed values, or raise UserError for the first invalid field."""
        for name, errors in self.errors.items():
            raise UserError(f"{self[name].label}: {errors[0]}")
        return self.cleaned_data
