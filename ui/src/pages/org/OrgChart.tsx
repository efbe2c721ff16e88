import { Landmark, Maximize, Minus, Plus, Search } from "lucide-react";
import { useLayoutEffect, useMemo, useRef, useState } from "react";
import type { Agent, Run } from "@/api/types";
import { Button, IconButton } from "@/design/Button";
import { Avatar, Key } from "@/design/Marks";
import { Picker } from "@/design/Picker";
import { useShortcuts } from "@/lib/keys";
import { AgentCard, FoldButton } from "./AgentCard";
import { Camera } from "./camera";
import { BOARD, everyoneBelow, foldedAtFirst, layOut, teamsOf, type Chart } from "./layout";

const ZOOM_STEP = 1.25;
const PAN_STEP = 80;

const KEYS: Record<string, (camera: Camera) => void> = {
  ArrowLeft: (camera) => camera.pan(PAN_STEP, 0),
  ArrowRight: (camera) => camera.pan(-PAN_STEP, 0),
  ArrowUp: (camera) => camera.pan(0, PAN_STEP),
  ArrowDown: (camera) => camera.pan(0, -PAN_STEP),
  "+": (camera) => camera.zoomBy(ZOOM_STEP),
  "=": (camera) => camera.zoomBy(ZOOM_STEP),
  "-": (camera) => camera.zoomBy(1 / ZOOM_STEP),
  "0": (camera) => camera.fit(),
};

type Move = (camera: Camera, chart: Chart) => void;

const toTheTop: Move = (camera, chart) => camera.open(chart.cards.get(BOARD)!);

export function OrgChart({ agents, runs }: { agents: Agent[]; runs: Run[] }) {
  const frame = useRef<HTMLDivElement>(null);
  const sheet = useRef<HTMLDivElement>(null);
  const finder = useRef<HTMLButtonElement>(null);
  const camera = useRef<Camera>(null);
  /** What the camera does once the next layout is on screen. */
  const nextMove = useRef<Move>(null);

  const byId = useMemo(() => new Map(agents.map((agent) => [agent.id, agent])), [agents]);
  const teams = useMemo(() => teamsOf(agents), [agents]);
  const [folded, setFolded] = useState(() => foldedAtFirst(teams));
  const [found, setFound] = useState<string>();
  const [room, setRoom] = useState(0);
  const chart = useMemo(() => layOut(teams, folded, room), [teams, folded, room]);

  useLayoutEffect(() => {
    const stop = new AbortController();
    camera.current = new Camera(frame.current!, sheet.current!);
    camera.current.listen(stop.signal);
    const measure = () => setRoom(frame.current!.clientWidth);
    measure();
    window.addEventListener("resize", measure, { signal: stop.signal });
    return () => stop.abort();
  }, []);

  useLayoutEffect(() => {
    nextMove.current = toTheTop;
  }, [room]);

  useLayoutEffect(() => {
    nextMove.current?.(camera.current!, chart);
    nextMove.current = null;
  }, [chart]);

  useShortcuts((key, event) => {
    if (key === "f") finder.current?.click();
    else if (Object.hasOwn(KEYS, key)) KEYS[key]!(camera.current!);
    else return;
    event.preventDefault();
  });

  function toggle(id: string) {
    const before = chart.cards.get(id)!;
    nextMove.current = (camera, next) => camera.hold(before, next.cards.get(id)!);
    setFolded(new Set(folded.has(id) ? [...folded].filter((each) => each !== id) : [...folded, id]));
  }

  function find(id: string) {
    nextMove.current = (camera, next) => camera.centre(next.cards.get(id)!);
    setFolded(new Set([...folded].filter((manager) => !everyoneBelow(teams, manager).includes(id))));
    setFound(id);
  }

  function card(id: string) {
    const agent = byId.get(id);
    if (!agent) return <Board />;
    const team = everyoneBelow(teams, id).map((each) => byId.get(each)!);
    return (
      <>
        <AgentCard agent={agent} runs={runs.filter((run) => run.agentId === id)} found={id === found} />
        {team.length > 0 && (
          <FoldButton manager={agent} team={team} folded={folded.has(id)} onToggle={() => toggle(id)} />
        )}
      </>
    );
  }

  return (
    <>
      <div className="float absolute right-3 bottom-3 z-10! flex gap-0.5 p-1">
        <Picker
          label="Find an agent"
          trigger={
            <Button ref={finder} look="quiet" icon={Search}>
              Find an agent
              <span aria-hidden className="hidden md:block">
                <Key>F</Key>
              </span>
            </Button>
          }
          choices={agents.map(({ id, name }) => ({ value: id, label: name, icon: <Avatar name={name} size={16} /> }))}
          chosen={[found]}
          onPick={find}
        />
        <IconButton label="Zoom out (-)" icon={Minus} onClick={() => camera.current?.zoomBy(1 / ZOOM_STEP)} />
        <IconButton label="Zoom in (+)" icon={Plus} onClick={() => camera.current?.zoomBy(ZOOM_STEP)} />
        <IconButton label="Fit to screen (0)" icon={Maximize} onClick={() => camera.current?.fit()} />
      </div>
      <div
        ref={frame}
        role="group"
        aria-label="Org chart"
        className="relative min-h-0 flex-1 cursor-grab touch-none overflow-clip bg-sunken select-none active:cursor-grabbing"
      >
        <div ref={sheet} className="absolute origin-top-left" style={{ width: chart.width, height: chart.height }}>
          <svg aria-hidden className="absolute size-full overflow-visible">
            <path d={chart.lines} transform="translate(0.5 0.5)" className="fill-none stroke-edge" />
          </svg>
          <ul>
            {[...chart.cards].map(([id, box]) => (
              <li
                key={id}
                className="absolute"
                style={{ left: box.x, top: box.y, width: box.width, height: box.height }}
                onFocus={(event) => event.target.matches(":focus-visible") && camera.current?.reveal(box)}
              >
                {card(id)}
              </li>
            ))}
          </ul>
        </div>
      </div>
    </>
  );
}

function Board() {
  return (
    <div className="card flex h-full items-center justify-center gap-1.5 bg-raised font-medium text-muted">
      <Landmark size={14} />
      You, the board
    </div>
  );
}
