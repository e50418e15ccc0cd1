import { serveOnLoopback } from "../../../dev/local-aws/loopback.ts";

/** CloudFormation's and CloudWatch Logs' answers about one stack and one log group. What is unset does not exist. */
export async function startAccount() {
  const state: { outputs?: Record<string, string>; subscriptions?: Record<string, string> } = {};
  const actions: string[] = [];

  const server = await serveOnLoopback(({ headers }, body) => {
    const action = String(headers["x-amz-target"] ?? new URLSearchParams(body).get("Action")).replace(/.*\./, "");
    actions.push(action);
    if (action === "DescribeSubscriptionFilters") return subscriptionsAnswer(state.subscriptions);
    return action === "DescribeStacks" ? stackAnswer(state.outputs) : queryError("AccessDenied", `No ${action} here`);
  });
  return { ...server, state, actions };
}

function subscriptionsAnswer(subscriptions) {
  if (!subscriptions) return { status: 400, body: { __type: "ResourceNotFoundException", message: "No such group" } };
  const filters = Object.entries(subscriptions).map(([filterName, filterPattern]) => ({ filterName, filterPattern }));
  return { body: { subscriptionFilters: filters } };
}

function stackAnswer(outputs) {
  if (!outputs) return queryError("ValidationError", "Stack with id housekeeper-local does not exist");
  const members = Object.entries(outputs).map(
    ([key, value]) => `<member><OutputKey>${key}</OutputKey><OutputValue>${value}</OutputValue></member>`,
  );
  const stack = `<StackStatus>UPDATE_COMPLETE</StackStatus><Outputs>${members.join("")}</Outputs>`;
  const result = `<DescribeStacksResult><Stacks><member>${stack}</member></Stacks></DescribeStacksResult>`;
  return { body: `<DescribeStacksResponse>${result}</DescribeStacksResponse>` };
}

function queryError(code, message) {
  return {
    status: 400,
    body: `<ErrorResponse><Error><Code>${code}</Code><Message>${message}</Message></Error></ErrorResponse>`,
  };
}
