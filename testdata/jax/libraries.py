"""Programs that use Flax, Optax, Equinox and NumPyro."""

import equinox as eqx
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
import optax
from flax import nnx
from jax import Array, export
from numpyro.infer import NUTS, SVI, Trace_ELBO, autoguide, util
from programs import Tree, program

KEY = jax.random.key(0)


def types(tree: Tree) -> Tree:
    return jax.tree.map(lambda x: f"{x.dtype.kind}{8 * x.dtype.itemsize}{list(x.shape)}", tree)


class ConvNet(nn.Module):
    @nn.compact
    def __call__(self, x: Array) -> Array:
        x = nn.max_pool(nn.relu(nn.BatchNorm(use_running_average=False)(nn.Conv(4, (3, 3))(x))), (2, 2), (2, 2))
        x = nn.ConvTranspose(4, (2, 2), (2, 2))(nn.GroupNorm(2)(nn.Conv(4, (3, 3), feature_group_count=4)(x)))
        return nn.Dense(3)(nn.Dropout(0.25, deterministic=False)(nn.avg_pool(x, (4, 4), (4, 4))).reshape(x.shape[0], -1))


@program(types(jax.eval_shape(ConvNet().init, KEY, jnp.ones((1, 8, 8, 2)))), "f32[b,8,8,2]", "u32[2]", x64=False)
def flax_convolutions(variables: Tree, x: Array, seed: Array) -> Tree:
    return ConvNet().apply(variables, x, rngs={"dropout": jax.random.wrap_key_data(seed)}, mutable=["batch_stats"])


class LanguageModel(nn.Module):
    @nn.compact
    def __call__(self, tokens: Array) -> Array:
        embed = nn.Embed(11, 8)
        x = nn.RNN(nn.GRUCell(8))(embed(tokens))
        x = x + nn.MultiHeadDotProductAttention(2)(nn.LayerNorm()(x), mask=nn.make_causal_mask(tokens))
        return nn.log_softmax(embed.attend(nn.gelu(nn.RMSNorm()(x), approximate=False)))


@program(types(jax.eval_shape(LanguageModel().init, KEY, jnp.ones((1, 2), int))), "i32[b,t]", x64=False, i32=(0, 11))
def flax_language_model(variables: Tree, tokens: Array) -> Array:
    return LanguageModel().apply(variables, tokens)


@program("f32[b,3]", x64=False)
def flax_nnx(x: Array) -> Array:
    """Closes over its weights."""
    return NNX_MODEL(x)


NNX_MODEL = nnx.Sequential(nnx.Linear(3, 16, rngs=nnx.Rngs(0)), nnx.tanh, nnx.Linear(16, 2, rngs=nnx.Rngs(1)))

SCHEDULE = optax.warmup_cosine_decay_schedule(0, 0.1, 3, 20)
OPTIMISER = optax.chain(optax.clip_by_global_norm(0.5), optax.adamw(SCHEDULE))
WEIGHTS = {"w": jnp.ones((3, 4)), "b": jnp.ones(4)}
for state in optax.EmptyState, optax.ScaleByAdamState, optax.ScaleByScheduleState:
    export.register_namedtuple_serialization(state, serialized_name=f"optax.{state.__name__}")


@program(types(WEIGHTS), types(OPTIMISER.init(WEIGHTS)), "f32[n,3]", "i32[n]", x64=False, order=0)
def optax_step(p: Tree, state: Tree, x: Array, labels: Array) -> Tree:
    loss, grad = jax.value_and_grad(lambda p: optax.softmax_cross_entropy_with_integer_labels(x @ p["w"] + p["b"], labels).mean())(p)
    updates, state = OPTIMISER.update(grad, jax.tree.map(abs, state), p)
    return loss, optax.apply_updates(p, updates), state


@program("f64[n,3]", "f64[n]", order=0)
def optax_lbfgs(x: Array, y: Array) -> Array:
    def loss(w: Array) -> Array:
        return optax.huber_loss(x @ w, y).mean() + 0.1 * w @ w

    def step(carry: Tree, _: None) -> Tree:
        w, state = carry
        value, grad = jax.value_and_grad(loss)(w)
        updates, state = solver.update(grad, state, w, value=value, grad=grad, value_fn=loss)
        return (w + updates, state), None

    solver = optax.lbfgs()
    return jax.lax.scan(step, (jnp.zeros(3), solver.init(jnp.zeros(3))), length=5)[0][0]


EQUINOX_ARRAYS, EQUINOX_REST = eqx.partition(
    (eqx.nn.Conv1d(2, 3, 3, padding=1, key=KEY), eqx.nn.LSTMCell(3, 4, key=KEY), eqx.nn.MLP(4, 2, 5, 2, key=KEY)), eqx.is_array
)


@program(types(jax.tree.leaves(EQUINOX_ARRAYS)), "f32[b,2,t]", x64=False)
def equinox_model(leaves: Tree, x: Array) -> Array:
    conv, cell, head = eqx.combine(jax.tree.unflatten(jax.tree.structure(EQUINOX_ARRAYS), leaves), EQUINOX_REST)

    def each(x: Array) -> Array:
        return head(jax.lax.scan(lambda state, x: (cell(x, state), None), (jnp.zeros(4), jnp.zeros(4)), conv(x).T)[0][0])

    return jax.vmap(each)(x)


def regression(x: Array, y: Array) -> None:
    scale = numpyro.sample("scale", dist.HalfCauchy(1.0))
    mix = numpyro.sample("mix", dist.Dirichlet(jnp.ones(3)))
    w = numpyro.sample("w", dist.MultivariateNormal(jnp.zeros(3), jnp.eye(3) + 0.5 * scale))
    numpyro.sample("y", dist.StudentT(4.0, x @ (w * mix), scale), obs=y)


@program({"scale": "f64[]", "mix": "f64[2]", "w": "f64[3]"}, "f64[n,3]", "f64[n]", order=2)
def numpyro_potential(q: Tree, x: Array, y: Array) -> Array:
    return util.potential_energy(regression, (x, y), {}, q)


@program("u32[2]", "f64[8,3]", "f64[8]", order=0)
def numpyro_nuts(seed: Array, x: Array, y: Array) -> Tree:
    kernel = NUTS(potential_fn=lambda q: util.potential_energy(regression, (x, y), {}, q), max_tree_depth=4)
    state = kernel.init(jax.random.wrap_key_data(seed), 3, {"scale": jnp.zeros(()), "mix": jnp.zeros(2), "w": jnp.zeros(3)}, (), {})
    return jax.lax.scan(lambda s, _: (kernel.sample(s, (), {}), (s.z, s.num_steps)), state, length=6)[1]


@program("u32[2]", "f64[8,3]", "f64[8]", order=0)
def numpyro_svi(seed: Array, x: Array, y: Array) -> Tree:
    svi = SVI(regression, autoguide.AutoNormal(regression), optax.adam(0.1), Trace_ELBO())
    state, losses = jax.lax.scan(lambda s, _: svi.update(s, x, y), svi.init(jax.random.wrap_key_data(seed), x, y), length=4)
    return svi.get_params(state), losses
