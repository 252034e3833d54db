"""Prints, as JSON, the cloud-config that the real cloud-init makes of the user data in ./user-data."""
import json

from cloudinit import handlers, helpers, user_data
from cloudinit.handlers.cloud_config import CloudConfigPartHandler

paths = helpers.Paths({"cloud_dir": ".", "run_dir": "."})
handler = CloudConfigPartHandler(paths)


def take(_, filename, payload, headers):
    if headers["Content-Type"] == "text/cloud-config":
        handler.handle_part(None, "text/cloud-config", filename, payload, None, headers)


with open("user-data", "rb") as file:
    handlers.walk(user_data.UserDataProcessor(paths).process(file.read()), take, None)
print(json.dumps(handler.cloud_buf))
