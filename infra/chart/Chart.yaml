apiVersion: v2
name: housekeeper
description: Scales idle add-ons to zero, and wakes them when something needs them
type: application
version: 0.4.0
appVersion: 0.4.0
