from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.models import User
from django.http import HttpRequest

from sheriff.accounts.attempts import attempt

EMAIL_HELP = "Optional. It finds the regressions that your commits may have caused."
PASSWORD_HELP = "At least 8 characters, and not a common password."


class Plain(forms.BaseForm):
    """Short help in place of Django's lists of rules, and labels like those of the other pages."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.label_suffix = ""
        helps = {"email": EMAIL_HELP, "password1": PASSWORD_HELP, "new_password1": PASSWORD_HELP}
        for name, field in self.fields.items():
            field.help_text = helps.get(name, "")


class SignInForm(Plain, auth_forms.AuthenticationForm):
    error_messages = {**auth_forms.AuthenticationForm.error_messages, "invalid_login": "Wrong username or password."}

    def clean_username(self) -> str:
        """Names that differ only in case cannot both be registered, so either spelling signs in."""
        typed = self.cleaned_data["username"]
        known = User.objects.filter(username__iexact=typed).values_list("username", flat=True)
        return typed if typed in known or not known else known[0]

    def clean(self) -> dict[str, Any]:
        if self.errors:  # No password is checked, which must not pass for a right one.
            return self.cleaned_data
        assert self.request
        with attempt(self.request, self.cleaned_data["username"]):
            return super().clean()


class NewUserForm(Plain, auth_forms.UserCreationForm):
    class Meta(auth_forms.UserCreationForm.Meta):
        fields = ("username", "email")


class ProfileForm(Plain, forms.ModelForm[User]):
    class Meta:
        model = User
        fields = ["first_name", "last_name", "email"]


class NewPasswordForm(Plain, auth_forms.SetPasswordForm):
    pass


class ChangePasswordForm(Plain, auth_forms.PasswordChangeForm):
    def __init__(self, request: HttpRequest, data: Any) -> None:
        super().__init__(request.user, data)
        self.request = request
        del self.fields["old_password"].widget.attrs["autofocus"]

    def clean_old_password(self) -> str:
        with attempt(self.request, self.user.get_username()):
            return super().clean_old_password()
