// planwatchd's plugin for opencode. It turns opencode's events into calls of `planwatchd hook opencode`.
// `planwatchd setup opencode` writes this file and keeps it up to date, unless you edit it.
import { spawnSync } from "node:child_process"

const installed = ""
const timeoutMilliseconds = 10_000
const watchedTools = new Set(["edit", "write", "multiedit", "patch", "apply_patch", "bash"])

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {string} top The id of the session that the user talks to. Only a subagent's differs from its own.
 * @property {string} report What planwatchd said when the session started, or was last compacted.
 * @property {"idle" | "working" | "cut short"} turn
 * @property {{agent?: string, model?: object, variant?: string}} [choices] What the user last prompted with.
 */

/**
 * Calls a hook and returns its message, or "" if it has none or planwatchd is gone.
 * It blocks, because opencode does not wait for a plugin to finish with an event.
 * @param {string} hook
 * @param {object} payload
 * @returns {string}
 */
function callHook(hook, payload) {
  for (const program of [installed, "planwatchd"]) { // after an upgrade it may be only on the PATH
    try {
      const { error, stdout } = spawnSync(program, ["hook", "opencode", hook], {
        input: JSON.stringify(payload),
        encoding: "utf8",
        timeout: timeoutMilliseconds,
      })
      if (error?.code !== "ENOENT") return JSON.parse(stdout).message ?? ""
    } catch {
      return ""
    }
  }
  return ""
}

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Planwatchd = async ({ client, directory }) => {
  /** @type {Map<string, Session>} */
  const sessions = new Map()

  /** @param {Session} session */
  const isSubagent = (session) => session.id !== session.top

  /** @type {(hook: string, session: Session, fields?: object) => string} */
  const tell = (hook, session, fields) =>
    callHook(hook, {
      session_id: session.top,
      agent_id: isSubagent(session) ? session.id : undefined,
      cwd: directory,
      ...fields,
    })

  /** @type {(session: Session, source: "startup" | "compact") => void} */
  const fetchReport = (session, source) => {
    session.report = tell(isSubagent(session) ? "subagent-start" : "session-start", session, { source })
  }

  /** @type {(id: string) => Promise<string>} */
  const findTop = async (id) => {
    const reply = await client.session.get({ path: { id } }).catch(() => undefined)
    const parent = reply?.data?.parentID
    return parent ? findTop(parent) : id
  }

  /**
   * Starts a session when it is first used, since a resumed one has no event of its own.
   * @type {(id: string) => Promise<Session>}
   */
  const open = async (id) => {
    const top = sessions.get(id)?.top ?? (await findTop(id))
    if (!sessions.has(id)) {
      sessions.set(id, { id, top, report: "", turn: "idle" })
      fetchReport(sessions.get(id), "startup")
    }
    return sessions.get(id)
  }

  /** @param {Session} session */
  const endTurn = async (session) => {
    const turn = session.turn
    session.turn = "idle"
    if (turn === "idle" || isSubagent(session)) return
    const text = tell("stop", session, { status: turn === "working" ? "completed" : "aborted" })
    if (!text || turn !== "working") return
    const body = { ...session.choices, parts: [{ type: "text", text }] }
    await client.session.promptAsync({ path: { id: session.id }, body }).catch(() => undefined)
  }

  /** @param {Session} session */
  const close = (session) => {
    sessions.delete(session.id)
    if (!isSubagent(session)) tell("session-end", session, { reason: "other" })
  }

  return {
    "chat.message": async ({ sessionID, agent, model, variant }, { parts }) => {
      const session = await open(sessionID)
      session.turn = "working"
      session.choices = { agent, model, variant }
      const last = parts.at(-1)
      const text = isSubagent(session) ? "" : tell("prompt", session)
      if (!text || !last) return
      // Parts are ordered by their ids.
      parts.push({ id: `${last.id}p`, sessionID, messageID: last.messageID, type: "text", text, synthetic: true })
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const session = sessions.get(sessionID)
      if (!session) return
      if (session.turn === "cut short") session.turn = "working" // it has got over the error
      // Each entry becomes a system message, and some models take only one.
      if (session.report) system.push([system.pop(), session.report].join("\n\n"))
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!watchedTools.has(tool) || !result) return
      const input = { file_path: args?.filePath, command: args?.command ?? args?.patchText }
      const text = tell("post-tool", await open(sessionID), { tool_name: tool, tool_input: input })
      if (text) result.output += `\n\n${text}`
    },

    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.PLANWATCHD_OPENCODE_SESSION = (await open(sessionID)).top
    },

    event: async ({ event: { type, properties } }) => {
      const session = sessions.get(properties?.sessionID ?? properties?.info?.id)
      if (!session) return
      if (type === "session.compacted") fetchReport(session, "compact")
      if (type === "session.error" && session.turn === "working") session.turn = "cut short"
      if (type === "session.idle") await endTurn(session)
      if (type === "session.deleted") close(session)
    },

    dispose: async () => sessions.forEach(close),
  }
}
