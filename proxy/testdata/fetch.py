"""For each JSON line of an environment and a URL, prints what urllib fetches, as a JSON line."""
import json
import os
import ssl
import sys
import urllib.request

unverified = ssl._create_unverified_context()
for line in sys.stdin:
    request = json.loads(line)
    os.environ.clear()
    os.environ.update(variable.split("=", 1) for variable in request["Env"])
    opener = urllib.request.build_opener(urllib.request.HTTPSHandler(context=unverified))
    try:
        body = opener.open(request["URL"], timeout=60).read().decode()
    except OSError as error:
        body = str(error)
    print(json.dumps(body))
