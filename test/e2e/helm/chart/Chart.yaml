apiVersion: v2
name: cache
version: 1.0.0
description: An add-on with a Secret, a hook and a volume, for tests.
