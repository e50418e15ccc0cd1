# Run it with `serverless deploy --param cluster=NAME` or `--param fleet=NAME`, or with `housekeeper deploy`.
# Whatever depends on the parameters comes from infra/service, built into dist/stack.cjs.
service: ${self:custom.target.name}
# Not `error`: the schema lists regions, and lacks the newest.
configValidationMode: warn

custom:
  target: ${file(./dist/stack.cjs):target}
  stack: ${file(./dist/stack.cjs):stack}
  failureQueue:
    onFailure:
      type: sqs
      arn: !GetAtt FailureQueue.Arn

  # Sets of functions, from which the parameters choose. No function reserves concurrency: a new account cannot, and
  # the Lease already keeps passes apart.
  functions:
    none: {}

    cluster:
      audit:
        name: ${self:service}-audit
        description: Runs a pass when the audit log shows a relevant write
        handler: dist/functions/audit/index.handler
        package: { patterns: ["dist/functions/audit/**"] }
        dependsOn: [AccessEntry]
        destinations: ${self:custom.failureQueue}
        # Its subscription is in infra/stack/subscription.ts.

      tick:
        name: ${self:service}-tick
        description: Runs a pass on a schedule
        handler: dist/functions/tick/index.handler
        package: { patterns: ["dist/functions/tick/**"] }
        dependsOn: [AccessEntry]
        destinations: ${self:custom.failureQueue}
        events:
          - schedule: ${self:custom.stack.schedule}

      cleanup:
        name: ${self:service}-cleanup
        description: Previews or runs marks and removals on request
        handler: dist/functions/cleanup/index.handler
        package: { patterns: ["dist/functions/cleanup/**"] }
        dependsOn: [AccessEntry]
        destinations: ${self:custom.failureQueue}
        # A person asked for it once, as things stood then.
        maximumRetryAttempts: 0

    watch:
      watch:
        name: ${self:service}-watch
        description: Holds watches on the cluster, and invokes tick for each change
        handler: dist/functions/watch/index.handler
        package: { patterns: ["dist/functions/watch/**"] }
        dependsOn: [AccessEntry]
        environment:
          TICK_FUNCTION: ${self:service}-tick
        # It always runs, so its memory is its price.
        memorySize: 128
        # A minute longer than its interval, so that each run overlaps the next.
        timeout: 900
        maximumEventAge: 840
        destinations: ${self:custom.failureQueue}
        events:
          - schedule: rate(14 minutes)

    # Its queue, table and roles are in infra/stack/fleet.
    fleet:
      dispatch:
        name: ${self:service}-dispatch
        description: Finds the fleet's clusters, queues a pass for each, and grants permits to remove
        handler: dist/functions/dispatch/index.handler
        package: { patterns: ["dist/functions/dispatch/**"] }
        role: !Sub ${DispatchRole.Arn}
        memorySize: 512
        # EKS describes only a few clusters a second.
        timeout: 600
        # The next tick does the same.
        maximumRetryAttempts: 0
        events:
          - schedule: ${self:custom.stack.schedule}

      worker:
        name: ${self:service}-worker
        description: Runs one cluster's pass for each message
        handler: dist/functions/worker/index.handler
        package: { patterns: ["dist/functions/worker/**"] }
        events:
          - sqs:
              arn: !GetAtt Queue.Arn
              batchSize: 1
              maximumConcurrency: 50

provider:
  name: aws
  stage: live
  region: ${self:custom.target.region}
  stackTags: ${self:custom.stack.tags}
  tags: ${self:custom.stack.tags}
  stackName: ${self:service}
  deploymentMethod: direct
  runtime: nodejs24.x
  architecture: arm64
  # Sized for 10,000 definitions: see docs/performance.md.
  memorySize: 1024
  timeout: 120
  versionFunctions: false
  logRetentionInDays: ${self:custom.stack.logRetentionDays}
  environment: ${self:custom.stack.environment}
  vpc: ${self:custom.stack.vpc, null}
  iam:
    # With !GetAtt, Serverless adds a DependsOn that cfn-lint finds redundant.
    role: !Sub ${FunctionsRole.Arn}

package:
  individually: true
  excludeDevDependencies: false
  patterns: ["!**"]

functions:
  - ${self:custom.functions.${self:custom.stack.functions}}
  - ${self:custom.functions.${self:custom.stack.optionalFunctions}}

resources: ${self:custom.stack.resources}
