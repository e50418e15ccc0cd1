import { PublishCommand, SNSClient } from "@aws-sdk/client-sns";
import { explainAwsError, SDK_SETTINGS } from "../sdk.ts";
import type { RemovalNotice } from "./notice.ts";

export async function publish(topic: string, { subject, message }: RemovalNotice, signal: AbortSignal): Promise<void> {
  const sns = new SNSClient(SDK_SETTINGS);
  try {
    await sns.send(new PublishCommand({ TopicArn: topic, Subject: subject, Message: message }), {
      abortSignal: signal,
    });
  } catch (error) {
    throw explainAwsError(error, "sns:Publish");
  } finally {
    sns.destroy();
  }
}
