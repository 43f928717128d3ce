// Runs one job on Cursor's SDK and speaks drawdown's exec protocol. Arguments: run, check or login; then the package's folder.
"use strict";
const { mkdirSync } = require("node:fs");
const { createRequire } = require("node:module");
const { join } = require("node:path");
const { createInterface } = require("node:readline");

/** @import * as SDK from "@cursor/sdk" with { "resolution-mode": "import" } */
/** @typedef {{id: string, params: Record<string, string>}} Model */
/**
 * @typedef {object} Options
 * @property {string} agent
 * @property {string} store
 * @property {Model | null} lock
 * @property {boolean} allowFast
 * @property {string[] | null} allowTools
 * @property {{load: boolean, instructions: string, mcpServers?: Record<string, SDK.McpServerConfig>}} project
 */
/** @typedef {{run: string, prompt: string, cwd: string, mode: string, model: Model, conversation: string, sandbox?: boolean, unrestricted?: boolean, options: Options}} Job */
/** @typedef {{inputTokens: number, outputTokens: number, cacheReadTokens: number, cacheWriteTokens: number, reasoningTokens?: number}} Usage */

const READ_ONLY_TOOLS = ["read", "grep", "glob", "ls", "semSearch", "webSearch"];
const OPT_IN_TOOLS = ["delete", "task", "mcp", "generateImage"];

/** Error codes by what the SDK says, the most telling first. @type {[RegExp, string][]} */
const FAILURES = [
  [/plan_required/, "plan_required"],
  [/AuthenticationError|unauthenticated/i, "bad_key"],
  [/usage limit|spend limit|out of usage/i, "allowance_used_up"],
  [/RateLimitError|resource_exhausted|rate.limit|\b429\b/i, "rate_limited"],
  [/cannot use this model|unknown model|model.*(not found|unavailable|not available)/i, "model_unavailable"],
  [/EACCES|EROFS|ENOSPC/, "store_not_writable"],
  [/NetworkError|\[(unavailable|internal)\]/, "service_error"],
];

/** @param {object} event */
const emit = (event) => process.stdout.write(JSON.stringify(event) + "\n");

/** @param {{name?: string, code?: string, status?: number, message?: string, isRetryable?: boolean}} error */
function failure(error) {
  // This is how the SDK says that it could not fetch the catalog for a 429.
  if (error.name === "ConfigurationError" && error.isRetryable) return { code: "rate_limited", message: error.message ?? "" };
  const said = [error.name, error.code, error.status, error.message].join(" ");
  return { code: FAILURES.find(([pattern]) => pattern.test(said))?.[1] ?? "agent_failed", message: error.message ?? "" };
}

/** @param {string} folder @returns {typeof SDK} */
function loadSDK(folder) {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major < 22 || (major === 22 && minor < 13)) throw new Error(`Cursor's SDK needs Node 22.13 or later, not ${process.versions.node}`);
  return createRequire(join(folder, "driver.cjs"))("@cursor/sdk");
}

/** @param {Model} model @returns {SDK.ModelSelection} */
function selection(model) {
  const params = Object.entries({ fast: "false", ...model.params }).sort();
  return { id: model.id, params: params.map(([id, value]) => ({ id, value })) };
}

/** Holds the model lock once more, just before the SDK is called. @param {Job} job @returns {string | undefined} why the model is refused */
function refuseModel({ model, options }) {
  const chosen = JSON.stringify(selection(model));
  if (options.lock && chosen !== JSON.stringify(selection(options.lock))) return `the driver is locked to ${options.lock.id}, and refuses ${chosen}`;
  if ((model.params?.fast ?? "false") !== "false" && !options.allowFast) return "the driver refuses the fast tier, which was not allowed";
}

/** @param {typeof SDK} sdk @param {Job} job @returns {SDK.AgentOptions} */
function agentOptions(sdk, job) {
  const { allowTools, project, store } = job.options;
  const withheld = OPT_IN_TOOLS.filter((tool) => !allowTools?.includes(tool) && (!job.unrestricted || (tool === "task" && job.options.lock)));
  mkdirSync(store, { recursive: true, mode: 0o700 });
  return {
    apiKey: process.env.CURSOR_API_KEY,
    model: selection(job.model),
    mode: job.mode === "plan" ? "plan" : "agent",
    ...(job.mode === "agent" ? { disallowedTools: withheld } : { tools: READ_ONLY_TOOLS }),
    mcpServers: project.mcpServers ?? undefined,
    local: {
      cwd: job.cwd,
      store: new sdk.JsonlLocalAgentStore(store),
      settingSources: project.load ? ["project"] : [], // the user's own could mount drawdown again
      sandboxOptions: { enabled: Boolean(job.sandbox) },
      onConnectionStateChange: ({ state }) => emit({ type: "connection", reconnecting: state === "reconnecting" }),
    },
  };
}

/** Counts a run's progress and tokens. Its one usage line is pending, since dollars come later, from `settle`. */
class Meter {
  /** @param {Job} job */
  constructor(job) {
    this.job = job;
    this.toolCalls = 0;
    this.outputChars = 0;
    /** @type {Map<string, Usage>} */
    this.calls = new Map();
  }

  /** @param {SDK.InteractionUpdate} update */
  see(update) {
    switch (update.type) {
      case "model-call-completed":
        this.calls.set(update.modelCallId, update.usage);
        return this.report([...this.calls.values()]);
      case "tool-call-started":
        this.toolCalls++;
        break;
      case "tool-call-completed": {
        const call = update.toolCall;
        const wrote = (call.type === "edit" || call.type === "write" || call.type === "delete") && call.result?.status === "success";
        return emit({ type: "tool", name: call.type, wrote: wrote ? call.args.path : undefined });
      }
      case "text-delta":
        this.outputChars += update.text.length;
        break;
      default:
        return;
    }
    emit({ type: "progress", tool_calls: this.toolCalls, output_chars: this.outputChars });
  }

  /** @param {Usage[]} usages */
  report(usages) {
    const sum = (/** @type {keyof Usage} */ kind) => usages.reduce((total, usage) => total + (usage[kind] ?? 0), 0);
    const cached = { cache_read: sum("cacheReadTokens"), cache_write: sum("cacheWriteTokens") };
    const input = Math.max(sum("inputTokens") - cached.cache_read - cached.cache_write, 0); // live counts include the cache
    const tokens = { input, ...cached, output: sum("outputTokens"), reasoning: Math.min(sum("reasoningTokens"), sum("outputTokens")) };
    emit({ type: "usage", id: this.job.run, tokens, pending: true, summed: true });
  }
}

/** Passes each further line of input into the run. @param {SDK.Run} run @param {AsyncIterable<string>} lines */
async function steer(run, lines) {
  for await (const line of lines) {
    const { id, text } = JSON.parse(line);
    const answer = (/** @type {boolean} */ delivered) => emit({ type: "steered", id, delivered });
    Promise.resolve(run.steer?.(text)).then((outcome) => answer(outcome === "complete_delivered"), () => answer(false));
  }
}

/** @param {typeof SDK} sdk @param {Job} job @param {AsyncIterable<string>} lines @param {{run?: SDK.Run}} live @returns {Promise<void>} */
async function work(sdk, job, lines, live) {
  const refused = refuseModel(job);
  if (refused) throw new Error(refused);
  const options = agentOptions(sdk, job);
  const agent = await (job.conversation ? sdk.Agent.resume(job.conversation, options) : sdk.Agent.create({ ...options, agentId: job.options.agent }));
  emit({ type: "started", conversation: agent.agentId, model: job.options.lock ? agent.model?.id : undefined });
  if (job.options.lock && agent.model && agent.model.id !== job.model.id) throw new Error(`the SDK would run ${agent.model.id}`);

  const meter = new Meter(job);
  const prompt = job.options.project.instructions + job.prompt;
  // force: the store of a run that was killed still calls it active.
  live.run = await agent.send(prompt, { local: { force: Boolean(job.conversation) }, onDelta: ({ update }) => void meter.see(update) });
  void steer(live.run, lines);
  const result = await live.run.wait();
  const ok = result.status === "finished";
  const error = ok ? undefined : failure(result.error ?? { message: `its run ended as ${result.status}` });
  if (result.usage || (ok && meter.calls.size === 0)) meter.report(result.usage ? [result.usage] : []);
  if (job.options.lock && result.model) {
    const fast = result.model.params?.some(({ id, value }) => id === "fast" && value !== "false");
    emit({ type: "started", model: result.model.id + (fast && job.model.params.fast === "false" ? "-fast" : "") });
  }
  // Any other ending may have cut off a response that is billed all the same.
  const turnedAway = error !== undefined && !["agent_failed", "service_error"].includes(error.code);
  emit({ type: "result", ok, text: result.result ?? "", error, complete: ok || turnedAway });
  await agent[Symbol.asyncDispose]();
}

/** @param {string} folder */
async function run(folder) {
  const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  /** @type {{run?: SDK.Run}} */
  const live = {};
  process.on("SIGINT", () => (live.run ? void live.run.cancel().catch(() => {}) : process.exit(130)));
  try {
    await work(loadSDK(folder), JSON.parse((await lines.next()).value), lines, live);
  } catch (error) {
    if (live.run?.status !== "finished") emit({ type: "result", ok: false, error: failure(/** @type {Error} */ (error)), complete: !live.run });
  }
}

/** @param {string[]} args */
async function main([task, folder]) {
  if (task === "run") return run(folder);
  const sdk = loadSDK(folder);
  if (task === "login") await sdk.Cursor.auth.login({ onLoginUrl: (url) => console.error(`Log in at ${url}`) });
}

main(process.argv.slice(-2)).then(
  () => process.stdout.write("", () => process.exit(0)),
  (error) => {
    console.error(String(error?.message ?? error).split("\n")[0]);
    process.exit(1);
  },
);
