# Run it with `serverless deploy --param cluster=NAME`, or with `housekeeper deploy`, which checks the cluster first.
# Whatever depends on the parameters comes from infra/stack, built into dist/stack.cjs.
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

# No function reserves concurrency: a new account cannot, and the Lease already keeps passes apart.
functions:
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

resources: ${self:custom.stack.resources}
