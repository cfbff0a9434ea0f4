"""The Python API, which the server, the command line, the hooks and the dashboard all call."""

from recall_vault.vault.activity import Activity
from recall_vault.vault.changing import Changing
from recall_vault.vault.conversations import Conversations
from recall_vault.vault.forgetting import Forgetting
from recall_vault.vault.health import Health
from recall_vault.vault.projects import Projects
from recall_vault.vault.recalling import Recalling
from recall_vault.vault.remembering import Remembering
from recall_vault.vault.reviewing import Reviewing
from recall_vault.vault.syncing import Syncing
from recall_vault.vault.transfer.importing import Importing
from recall_vault.vault.views.exploring import Exploring


class Vault(
    Conversations,
    Reviewing,
    Exploring,
    Importing,
    Syncing,
    Remembering,
    Recalling,
    Forgetting,
    Changing,
    Activity,
    Projects,
    Health,
):
    """Methods are named after the MCP tools, give their JSON shapes, and raise `VaultError`."""
