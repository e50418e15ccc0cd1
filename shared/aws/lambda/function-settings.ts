/** What the stack tells the functions, through their environment. */
export interface FunctionSettings {
  cluster: string;
  /** Resources that wake `audit`, beyond the default ones. */
  wakeOn: string[];
  topic?: string;
  /** For `watch`: the function to invoke. */
  tick?: string;
}

export function functionSettings(): FunctionSettings {
  const { CLUSTER_NAME, WAKE_ON, TOPIC_ARN, TICK_FUNCTION } = process.env;
  if (!CLUSTER_NAME) throw new Error("CLUSTER_NAME is not set: it must name the EKS cluster");
  return { cluster: CLUSTER_NAME, wakeOn: WAKE_ON?.split(",") ?? [], topic: TOPIC_ARN, tick: TICK_FUNCTION };
}

/** A step that a function prints names this, since its reader's default region may be another. */
export function ownRegion(): string {
  return process.env.AWS_REGION ?? "REGION";
}
