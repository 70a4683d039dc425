"""Walks one directory with HdfsCLI. Arguments: URL USER PATH. Prints: files, bytes."""
import sys

from hdfs import InsecureClient

url, user, root = sys.argv[1:]
walk = InsecureClient(url, user=user).walk(root, status=True)
lengths = [status["length"] for _, _, files in walk for _, status in files]
print(len(lengths), sum(lengths))
