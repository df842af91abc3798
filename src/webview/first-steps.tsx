// The first steps. They have the same names and order as those of the walkthrough.
import type { JSX } from "preact";
import type { FirstStep, OnEnvironment } from "../protocol/panel";
import { Button, Icon, Section } from "./controls";
import { SandboxProblem } from "./sandbox";

interface Step {
  step: FirstStep;
  name: string;
  text: string;
  /** Something to ask the agent. */
  prompt?: string;
  /** The step is only for an editor with Chat, or with `false` only for one without. */
  inChat?: boolean;
}

const STEPS: Step[] = [
  { step: "tryIt", name: "Try it", text: "Send a command as an agent would. It needs no model." },
  {
    step: "turnOnSandbox",
    name: "Turn on the sandbox",
    text: "Let commands run unasked where they can change only the workspace.",
  },
  {
    step: "openChat",
    name: "Open Chat",
    text: "Ask the Bash agent, whose every command goes by your rules.",
    prompt: "Find out how this project is tested, and run the tests.",
    inChat: true,
  },
  {
    step: "askOnce",
    name: "Stop Chat asking twice",
    text: "Chat asks about each tool call too. Let this panel do all the asking.",
    inChat: true,
  },
  {
    step: "connectAgent",
    name: "Connect your agent",
    text: "Have this editor’s agent, or one in its terminal, send every command here.",
    inChat: false,
  },
  { step: "editRules", name: "Edit rules", text: "Rules say what runs, what asks and what is refused." },
];

interface Props {
  environment: OnEnvironment;
  /** Another part of the panel says why the sandbox does not work. */
  isSandboxExplained: boolean;
  /** With no commands to show there is room to explain each step, and the steps cannot be hidden. */
  isPanelEmpty: boolean;
}

export function FirstSteps({ environment, isSandboxExplained, isPanelEmpty }: Props): JSX.Element | null {
  const { withoutChat = false, sandbox, sandboxProblem, stepsDone = [], hidesSteps } = environment;
  const steps = STEPS.filter(({ inChat }) => inChat !== withoutChat);
  const isDone = ({ step }: Step): boolean =>
    step === "turnOnSandbox" ? !!sandbox && !sandboxProblem && !isSandboxExplained : stepsDone.includes(step);
  const next = steps.find((one) => !isDone(one));
  if (!isPanelEmpty && (hidesSteps || !next)) return null;
  const name = "Hide the first steps";
  const hide = <Button look="quiet" icon="close" title={name} aria-label={name} intent={{ type: "hideSteps" }} />;
  return (
    <Section title="First steps" action={!isPanelEmpty && hide}>
      <ol class={isPanelEmpty ? "steps explained" : "steps"}>
        {steps.map((one) => (
          <li key={one.step} class="with-icon">
            {isDone(one) ? <Icon name="pass-filled" label="Done" /> : <Icon name="circle-large" />}
            <div class="stack">
              {one.step === "turnOnSandbox" && isDone(one) ? (
                <p>The sandbox is on</p>
              ) : (
                <Button
                  look={isPanelEmpty ? (one === next ? "primary" : "secondary") : "link"}
                  title={isPanelEmpty ? undefined : one.text}
                  intent={{ type: one.step }}
                >
                  {one.name}
                </Button>
              )}
              {one.step === "turnOnSandbox" && !isSandboxExplained && <SandboxProblem text={sandboxProblem} />}
              {isPanelEmpty && <p class="muted">{one.text}</p>}
              {isPanelEmpty && one.prompt && <blockquote>{one.prompt}</blockquote>}
            </div>
          </li>
        ))}
      </ol>
    </Section>
  );
}
