"""The accounts that a lab's MLflow server starts with. `deploy/compose.yaml` runs this as its admin."""

import os

from mlflow.server.auth.client import AuthServiceClient

from aliquot.tracking.races import unless_it_exists

SCORER, SCIENTIST = "scorer", "scientist"
_WORKSPACE = "default"
# Registering deletes a tag, and may delete a version, which only MANAGE allows.
_SCIENTISTS_RIGHTS = {"experiment": "EDIT", "registered_model": "MANAGE"}


def set_up(client: AuthServiceClient, scorers_password: str) -> None:
    """The scorer gets an account that can only read, and people a role that can run and promote."""
    with unless_it_exists():
        client.create_user(SCORER, scorers_password)
    client.update_user_password(SCORER, scorers_password)
    with unless_it_exists():
        client.create_role(_WORKSPACE, SCIENTIST, "Runs studies, and promotes their models")
    (role,) = (role for role in client.list_roles(_WORKSPACE) if role.name == SCIENTIST)
    for resource, permission in _SCIENTISTS_RIGHTS.items():
        with unless_it_exists():
            client.add_role_permission(role.id, resource, "*", permission)


if __name__ == "__main__":
    set_up(AuthServiceClient(os.environ["MLFLOW_TRACKING_URI"]), os.environ["MLFLOW_SCORER_PASSWORD"])
