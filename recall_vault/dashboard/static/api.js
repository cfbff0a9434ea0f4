// Talking to the server, with the token from this page's URL.

const token = new URLSearchParams(location.search).get("token");

export const hasToken = Boolean(token);

function url(name, parameters = {}) {
  const given = Object.entries({ ...parameters, token }).filter(([, value]) => value);
  return `/api/${name}?${new URLSearchParams(given)}`;
}

// A failure comes as `{error, status}`.
export async function get(name, parameters) {
  try {
    const response = await fetch(url(name, parameters));
    const reply = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
    return response.ok ? reply : { ...reply, status: response.status };
  } catch {
    return { error: "The dashboard has stopped. Start it again and open the URL that it prints." };
  }
}

// A browser allows six connections to a server, so a tab that is out of sight gives up its stream.
export function listen(onChange, onConnection) {
  let stream;
  const follow = () => {
    stream?.close();
    if (document.hidden) return;
    stream = new EventSource(url("events"));
    stream.onmessage = onChange;
    stream.onopen = () => onConnection(true);
    stream.onerror = () => onConnection(false);
  };
  document.addEventListener("visibilitychange", follow);
  follow();
}

// Calls that come while `job` runs are answered by one more run, so answers never arrive out of order.
export function oneAtATime(job) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await job();
      }
    } finally {
      isRunning = false;
    }
  };
}
