"""PPO on CartPole in each library, set up to do the same work for each step.

All have an actor and a critic that share nothing, each of two 64-unit tanh layers in float32, and
train them with Adam. A function here imports its library, so that the import is timed with it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

ROLLOUT, HIDDEN, RATE, ENTROPY = 2048, 64, 0.0003, 0.01
PYTHON_WORLD, COMPILED_WORLD = "CartPole-v1", "tutelage/CartPole-v0"


class Work(NamedTuple):
    """How each `ROLLOUT` steps are gathered and learned from."""

    envs: int
    epochs: int
    batch: int

    @property
    def arithmetic(self) -> int:
        """The floating-point operations of one step's matrix products, without any padding."""
        first = 4 * HIDDEN
        forward = 2 * (first + HIDDEN * HIDDEN) + 3 * HIDDEN  # two logits and a value
        backward = 2 * forward - 2 * first  # nobody needs the gradient of the observation
        return 2 * (forward + self.epochs * (forward + backward))


WORK = {"A": Work(envs=1, epochs=10, batch=64), "B": Work(envs=16, epochs=4, batch=512)}

Learn = Callable[[int], object]  # takes so many steps, which a peer rounds up to whole rollouts


def tutelage(work: Work, env: str, advice: str = "", learner: str | None = "ppo") -> Any:
    import gymnasium

    from tutelage import Agent

    world = env if work.envs == 1 else gymnasium.make_vec(env, work.envs)
    if learner != "ppo":
        return Agent(world, seed=100, advice=advice, learner=learner)
    sizes = {"rollout": ROLLOUT, "epochs": work.epochs, "batch": work.batch, "hidden": HIDDEN}
    rates = {"learning_rate": RATE, "entropy": ENTROPY}
    return Agent(world, seed=100, advice=advice, learner=learner, **sizes, **rates)


def stable_baselines3(work: Work) -> Any:
    from stable_baselines3 import PPO

    return _baseline(PPO, work)


def sbx(work: Work) -> Any:
    from sbx import PPO

    return _baseline(PPO, work)


def _baseline(algorithm: Any, work: Work) -> Any:
    import gymnasium

    sizes = {"n_steps": ROLLOUT, "n_epochs": work.epochs, "batch_size": work.batch}
    layers = {"net_arch": {"pi": [HIDDEN] * 2, "vf": [HIDDEN] * 2}}
    env = gymnasium.make(PYTHON_WORLD, disable_env_checker=True)
    options = {"ent_coef": ENTROPY, "policy_kwargs": layers, "seed": 100, "device": "cpu"}
    return algorithm("MlpPolicy", env, RATE, **sizes, **options)


def rejax(work: Work) -> Callable[[], Learn]:
    """A function that compiles rejax's training loop, without the evaluation that `train` adds."""
    import jax
    from rejax import PPO

    ppo = PPO.create(
        env=PYTHON_WORLD,  # which here names gymnax's compiled version
        num_envs=work.envs,
        num_steps=ROLLOUT // work.envs,
        num_epochs=work.epochs,
        num_minibatches=ROLLOUT // work.batch,
        learning_rate=RATE,
        ent_coef=ENTROPY,
        max_grad_norm=0.5,
        agent_kwargs={"activation": "tanh", "hidden_layer_sizes": (HIDDEN, HIDDEN)},
    )

    def train(state: Any, rollouts: int) -> Any:
        return jax.lax.fori_loop(0, rollouts, lambda _, state: ppo.train_iteration(state), state)

    def prepare() -> Learn:
        state = jax.jit(ppo.init_state)(jax.random.PRNGKey(100))
        compiled = jax.jit(train).lower(state, 1).compile()

        def learn(steps: int) -> None:
            nonlocal state
            state = jax.block_until_ready(compiled(state, -(-steps // ROLLOUT)))

        return learn

    return prepare
