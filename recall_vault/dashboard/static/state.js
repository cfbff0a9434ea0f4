// Everything that the page shows. Views subscribe to the fields that they draw.

export const state = {
  vault: null, // the latest graph answer, without its nodes
  nodes: new Map(),
  shown: [], // the nodes that pass the filters and existed at `at`
  curves: null, // earlier retention, fetched for a replay
  project: "",
  tag: "",
  type: "",
  sort: "newest",
  at: null, // the moment shown, in seconds; null is now
  query: "",
  everything: false,
  found: null,
  conversations: [],
  conversationId: "",
  conversation: null,
  openKey: "",
  memory: null,
  pointedKey: "",
};

const subscribers = [];

export function on(fields, react) {
  subscribers.push({ fields: fields.split(" "), react });
}

export function set(changes) {
  const changed = Object.keys(changes).filter((field) => state[field] !== changes[field]);
  Object.assign(state, changes);
  for (const { fields, react } of subscribers) {
    if (changed.some((field) => fields.includes(field))) react(changed);
  }
}
