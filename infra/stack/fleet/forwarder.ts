import { WINDOW_MS } from "../../../shared/aws/fleet/messages.ts";

/**
 * The function that turns a batch of audit events into one message. It stands in the template itself, so that a
 * StackSet needs no bucket in each region. No audit content leaves the account.
 */
export const FORWARDER_CODE = `const { createHash } = require("node:crypto");
const { gunzipSync } = require("node:zlib");
const { SendMessageCommand, SQSClient } = require("@aws-sdk/client-sqs");

const { AWS_REGION, HUB_REGION, PARTITION, QUEUE_URL } = process.env;
const sqs = new SQSClient({ region: HUB_REGION, useQueueUrlAsEndpoint: false });

exports.handler = async ({ awslogs }) => {
  const { messageType, owner, logGroup } = JSON.parse(gunzipSync(Buffer.from(awslogs.data, "base64")));
  if (messageType !== "DATA_MESSAGE") return;
  const cluster = ["arn", PARTITION, "eks", AWS_REGION, owner, "cluster/" + logGroup.split("/")[3]].join(":");
  const now = Date.now();
  const due = (Math.floor(now / ${WINDOW_MS}) + 1) * ${WINDOW_MS};
  await sqs.send(new SendMessageCommand({
    QueueUrl: QUEUE_URL,
    MessageBody: JSON.stringify({ cluster, due }),
    DelaySeconds: Math.ceil((due - now) / 1000),
    MessageGroupId: createHash("sha256").update(JSON.stringify(cluster)).digest("hex").slice(0, 32),
  }));
};
`;
