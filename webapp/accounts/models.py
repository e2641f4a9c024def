from django.contrib.auth.models import AbstractUser


class User(AbstractUser):
    """Our own class, because Django cannot swap the user model once a site has data."""
