export const LONGEST_NAME = `Prod_EU-${"x".repeat(92)}`;
export const TOPIC = "arn:aws-cn:sns:cn-north-1:111122223333:alerts";
export const TOKEN_SECRET = "arn:aws-cn:secretsmanager:cn-north-1:111122223333:secret:mimir-AbCdEf";
const WORKSPACE = "https://aps-workspaces.us-gov-west-1.amazonaws.com/workspaces/ws-0a1b2c3d";

const flags = (text: string) => text.split(/\s+/);

/** The flags of each shape of stack. Between them they use every option. */
export const VARIANTS = {
  public: flags("--cluster prod"),
  vpc: flags(`--cluster ${LONGEST_NAME} --region cn-north-1 --subnet subnet-0a1b2c3d --subnet subnet-1a2b3c4d
    --security-group sg-0a1b2c3d --topic ${TOPIC} --wake-on helmreleases --log-retention-days 7 --schedule-minutes 60
    --watch --tag team=platform --permissions-boundary arn:aws-cn:iam::111122223333:policy/boundary
    --prometheus http://mimir.example/prometheus --prometheus-label cluster=prod --prometheus-tenant platform
    --prometheus-token-secret ${TOKEN_SECRET} --prometheus-allow-http`),
  fleet: flags("--fleet main --account 444455556666 --cluster-region eu-west-1"),
  fleetInVpc: flags(`--fleet ${"x".repeat(19)} --region cn-north-1 --subnet subnet-0a1b2c3d --security-group sg-0a1b2c3d
    --topic ${TOPIC} --permissions-boundary arn:aws-cn:iam::111122223333:policy/boundary`),
  scheduleOnly: flags(`--cluster staging --region us-gov-west-1 --schedule-only --schedule-minutes 1
    --prometheus ${WORKSPACE}`),
};
