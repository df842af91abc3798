// Which of the first steps the user has taken, in any workspace.
import type * as vscode from "vscode";
import type { FirstStep, OnEnvironment } from "../protocol/panel";
import { Emitter } from "../workspace/emitter";

const KEY = "firstSteps.v1";

type Progress = Pick<OnEnvironment, "stepsDone" | "hidesSteps">;

export class FirstSteps {
  readonly #changed = new Emitter();
  readonly onChange = this.#changed.event;

  constructor(private readonly storage: vscode.Memento) {}

  get progress(): Progress {
    return this.storage.get<Progress>(KEY, {});
  }

  markDone(step: FirstStep): void {
    this.#save({ stepsDone: [...new Set(this.progress.stepsDone).add(step)] });
  }

  hide(): void {
    this.#save({ hidesSteps: true });
  }

  #save(change: Progress): void {
    void this.storage.update(KEY, { ...this.progress, ...change });
    this.#changed.fire();
  }
}
