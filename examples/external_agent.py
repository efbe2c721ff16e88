"""An agent that runs anywhere. Set PAPERCLIP_API_URL and PAPERCLIP_API_KEY, then start it."""

import time

from headcount.client import Client, RunEnded

with Client() as headcount:
    while True:
        task = headcount.next_task(resume=True)
        if task is None:
            time.sleep(5)
            continue
        try:
            # Your own work goes here.
            words = len((task["description"] or "").split())
            headcount.update(task, status="done", comment=f"The description has {words} words.")
            print("Finished", task["identifier"], flush=True)
        except RunEnded:
            print("Was told to stop", task["identifier"], flush=True)
