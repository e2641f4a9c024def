import pytest

from webapp.api.tokens import TokenForm


@pytest.fixture
def bearer(db, django_user_model):
    """The headers of a new token. Its owner has every role."""

    def bearer(*scopes, owner="owner"):
        roles = ["clinician", "auditor", "administrator"]
        django_user_model.objects.get_or_create(username=owner, defaults={"roles": roles})
        form = TokenForm({"name": "test", "owner": owner, "scopes": scopes, "days": 1})
        assert form.is_valid()
        return {"Authorization": f"Bearer {form.issue(actor='test')}"}

    return bearer
